//! The components against the sample sheet: a scatter of the scores, and a test for each column.

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, shown, significant_digits};
use crate::error::{Result, quoted};
use crate::plot::Scatter;
use crate::stats::{anova_p, benjamini_hochberg, explained_share};

const MOST_Q: f64 = 0.05;

/// A component's name, and its score in each sample.
pub type Scores<'a> = (&'a str, &'a [f32]);

struct Link<'a> {
    component: &'a str,
    column: &'a str,
    explained: f64,
    p: f64,
}

/// Gives a sentence to add to the answer. The first `trusted` components may be named in it.
pub fn write(
    components: &[Scores],
    trusted: usize,
    known: &KnownClasses,
    output: &mut Output,
) -> Result<String> {
    let others = known.others.iter().filter(|column| column.tells_groups());
    let mut columns = vec![(known.heading(), known.members().to_vec())];
    columns.extend(others.map(|column| (column.heading.as_str(), column.members())));
    let mut links = Vec::new();
    for &scores in components {
        links.extend(columns.iter().map(|(heading, members)| Link::of(scores, heading, members)));
    }
    let q = benjamini_hochberg(&Vec::from_iter(links.iter().map(|link| link.p)));
    let mut table = output.table("sheet.tsv", ["component", "column", "explained", "p", "q"])?;
    for (link, q) in links.iter().zip(&q) {
        table.row(&[&link.component, &link.column, &rounded(link.explained), &link.p, q])?;
    }
    table.finish()?;
    if components.is_empty() {
        return Ok(String::new());
    }

    output.report.heading("The components and the sample sheet");
    draw(components, known, output)?;
    output.report.paragraph(
        "These components go with a column of the sheet beyond chance, allowing for the number of \
         tests (q). The share is that of the scores' variance which the column explains; numbers \
         are taken in quarters. `sheet.tsv` has every pair.",
    );
    let mut found = Vec::from_iter((0..links.len()).filter(|&at| q[at] <= MOST_Q));
    let percent = |link: &Link| format!("{:.0}%", 100.0 * link.explained);
    let row = |&at: &usize| {
        let link = &links[at];
        shown(&[&link.component, &link.column, &percent(link), &significant_digits(q[at])])
    };
    output
        .report
        .table(&["component", "column", "share", "q"], &Vec::from_iter(found.iter().map(row)));

    found.retain(|at| at.is_multiple_of(columns.len()) && at / columns.len() < trusted);
    let best =
        found.iter().map(|&at| &links[at]).max_by(|a, b| a.explained.total_cmp(&b.explained));
    let heading = quoted(known.heading());
    Ok(match best {
        Some(link) => format!(
            " The column {heading} goes best with {}, and explains {} of its scores' variance.",
            link.component,
            percent(link)
        ),
        None => format!(" No leading component goes with the column {heading} beyond chance."),
    })
}

impl<'a> Link<'a> {
    fn of((component, scores): Scores<'a>, column: &'a str, members: &[Option<usize>]) -> Self {
        let mut groups = by_class(members, |sample| f64::from(scores[sample])).split_off(1);
        groups.retain(|own| !own.is_empty());
        let samples: usize = groups.iter().map(Vec::len).sum();
        let explained = explained_share(&groups);
        let is_testable = (2..samples).contains(&groups.len());
        let p = if is_testable { anova_p(explained, samples, groups.len()) } else { 1.0 };
        Self { component, column, explained, p }
    }
}

/// A single component is set against the samples' order.
fn draw(components: &[Scores], known: &KnownClasses, output: &mut Output) -> Result<()> {
    let (first, second) = (components[0], components.get(1));
    let up = |sample: usize| second.map_or(sample as f64 + 1.0, |own| own.1[sample].into());
    let points = by_class(known.members(), |sample| (first.1[sample].into(), up(sample)));
    let unknown = if points[0].is_empty() { "" } else { "No class" };
    let names = [unknown.to_owned()].into_iter().chain(known.names().iter().cloned());
    let scatter = Scatter {
        title: "The samples' scores",
        x_title: &format!("Score of {}", first.0),
        y_title: &second.map_or("Sample".to_owned(), |own| format!("Score of {}", own.0)),
        classes: names.zip(points).collect(),
        labels: Vec::new(),
    };
    let caption = "Each sample on the leading components, in the colour of its known class.";
    output.figure("figures/samples", &scatter.draw(), caption)
}

/// Those of no class come first.
fn by_class<T: Clone>(members: &[Option<usize>], value: impl Fn(usize) -> T) -> Vec<Vec<T>> {
    let mut classes = vec![Vec::new(); members.iter().flatten().max().map_or(1, |last| last + 2)];
    for (sample, class) in members.iter().enumerate() {
        classes[class.map_or(0, |class| class + 1)].push(value(sample));
    }
    classes
}
