//! Cuts a summary to what `getResults` may give, since zeep refuses a reply of 10 MB.
//!
//! The worker does it once, so that the server never has to read a large `summary.json`.

use crate::analysis::{RankSummary, Summary};

/// These four budgets add up to 7.5 MiB, which leaves room for the rest of a reply of 10 MB.
const WARNING_BYTES: usize = 1 << 20;
const FACT_BYTES: usize = 1 << 19;
const SAMPLE_BYTES: usize = 4 << 20;
const GROUP_BYTES: usize = 2 << 20;

/// The samples of the recommended rank are the last to go.
pub fn abridge(mut summary: Summary) -> Summary {
    let warnings = summary.warnings.len();
    let mut budget = Budget(WARNING_BYTES);
    summary.warnings.retain(|warning| budget.spend([warning]));
    if summary.warnings.len() < warnings {
        summary.warnings.push("There are more warnings: report.html has them all.".to_owned());
    }

    let mut budget = Budget(FACT_BYTES);
    summary
        .facts
        .retain(|fact| budget.spend([&fact.name].into_iter().chain(&fact.of).chain(&fact.text)));

    if let Some(survey) = &mut summary.ranks {
        let mut by_priority: Vec<&mut RankSummary> = survey.ranks.iter_mut().collect();
        by_priority.sort_by_key(|rank| Some(rank.rank) != survey.recommended_rank);
        let mut budget = Budget(SAMPLE_BYTES);
        for rank in by_priority {
            if !budget.spend(rank.samples.iter().map(|sample| &sample.name)) {
                rank.samples.clear();
            }
        }
    }
    let texts =
        summary.samples.iter().flat_map(|sample| [&sample.name].into_iter().chain(&sample.class));
    if !Budget(SAMPLE_BYTES).spend(texts) {
        summary.samples.clear();
    }

    let mut budget = Budget(GROUP_BYTES / 2);
    summary.groups.retain(|group| budget.spend([&group.name, &group.name]));
    let each = GROUP_BYTES / 2 / summary.groups.len().max(1);
    for group in &mut summary.groups {
        for list in [&mut group.genes, &mut group.samples] {
            let mut budget = Budget(each);
            list.truncate(list.iter().take_while(|&name| budget.spend([name])).count());
        }
    }
    summary
}

/// A budget holds the number of bytes that are left.
struct Budget(usize);

impl Budget {
    /// Spends the texts' bytes, unless they do not all fit. A text counts as it is escaped at
    /// worst, with its tags.
    fn spend<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) -> bool {
        let escaped =
            |byte: u8| if byte.is_ascii_control() || b"<>&\"'".contains(&byte) { 6 } else { 1 };
        let size =
            texts.into_iter().map(|text| 120 + text.bytes().map(escaped).sum::<usize>()).sum();
        let Some(left) = self.0.checked_sub(size) else { return false };
        self.0 = left;
        true
    }
}
