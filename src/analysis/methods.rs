//! `methods.txt`: a paragraph for a paper, with its references.

use super::Analysis;
use super::summary::Summary;
use crate::error::counted;

/// Each line has a citation as the text spells it, a tab, and the reference.
const REFERENCES: &str = include_str!("references.txt");
/// The methods spell the abbreviation out where they first use it.
pub const NMF: &str = "non-negative matrix factorisation (NMF)";

/// Gives the whole text. Each of the `parts` is some whole sentences.
pub fn with_references(
    analysis: &Analysis,
    summary: &Summary,
    seed: u64,
    parts: &[String],
) -> String {
    let [row, column] = analysis.nouns;
    let missing = match summary.input.missing {
        0 => String::new(),
        count => format!(", with {},", counted(count, "missing value")),
    };
    let opening = format!(
        "A matrix of {} and {}{missing} was analysed with bioNMF {} ({}, seed {seed}).",
        counted(summary.input.rows, row),
        counted(summary.input.columns, column),
        summary.version,
        analysis.title,
    );
    let words = [&opening].into_iter().chain(parts).flat_map(|part| part.split_whitespace());
    let paragraph = Vec::from_iter(words).join(" ");
    let entries = REFERENCES.lines().filter_map(|line| line.split_once('\t'));
    let cited = entries.filter(|(citation, _)| paragraph.contains(citation));
    let references = String::from_iter(cited.map(|(_, reference)| format!("{reference}\n")));
    let heading = if references.is_empty() { "" } else { "\nReferences\n" };
    format!("{paragraph}\n{heading}{references}")
}

/// Retells a report's steps, such as "Took log2(x + 1).", as a paper does. What follows a step's first
/// clause is advice for the reader of the report. So is a step that does not begin with its verb.
pub fn retold(steps: &[String]) -> String {
    let retell = |step: &String| {
        let ends = ["; ", ": ", ". "].iter().filter_map(|mark| step.find(mark));
        let clause = step[..ends.min().unwrap_or(step.len())].trim_end_matches('.');
        let (verb, rest) = clause.split_once(' ').filter(|(word, _)| is_past_tense(word))?;
        Some(format!("We {} {}. ", verb.to_lowercase(), rest.replace('`', "")))
    };
    steps.iter().filter_map(retell).collect()
}

fn is_past_tense(word: &str) -> bool {
    let irregular = ["Brought", "Cut", "Did", "Found", "Kept", "Left", "Read", "Split", "Took"];
    word.ends_with("ed") || irregular.contains(&word)
}

/// Gives a phrase such as "ranks 2 to 8".
pub fn ranks_phrase(lowest: usize, highest: usize) -> String {
    if lowest == highest {
        format!("rank {lowest}")
    } else {
        format!("each rank from {lowest} to {highest}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_lose_their_advice_and_names() {
        let steps = [
            "The values look like counts.",
            "Took log2(x + 0.5).",
            "To choose another scale, say so.",
            "Did not test 2 genes: \"a\"; see this.",
        ];
        assert_eq!(
            retold(&steps.map(str::to_owned)),
            "We took log2(x + 0.5). We did not test 2 genes. "
        );
    }
}
