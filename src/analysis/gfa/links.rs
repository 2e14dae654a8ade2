//! The components against the sample sheet: a scatter of the scores, and a test for each column.

use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::analysis::prose::{rounded, shown, significant_digits};
use crate::error::{Result, quoted};
use crate::plot::Scatter;
use crate::stats::{Link, Outcome, test_links};

/// A component's name, and its score in each sample.
pub type Scores<'a> = (&'a str, &'a [f32]);

/// Gives a sentence to add to the answer. The first `trusted` components may be named in it.
pub fn write(
    components: &[Scores],
    trusted: usize,
    sheet: &Sheet,
    output: &mut Output,
) -> Result<String> {
    let mut answer = write_links(components, trusted, sheet, output)?;
    if let Some(survival) = sheet.survival.as_ref().filter(|_| trusted > 0) {
        let clear = survival.write_factors("", &components[..trusted], output)?;
        answer += &survival.describe_factors(&clear, output);
    }
    Ok(answer)
}

fn write_links(
    components: &[Scores],
    trusted: usize,
    sheet: &Sheet,
    output: &mut Output,
) -> Result<String> {
    let columns = sheet.compared();
    if columns.is_empty() {
        return Ok(String::new());
    }
    let widened = |(_, scores): &Scores| Vec::from_iter(scores.iter().copied().map(f64::from));
    let scores = Vec::from_iter(components.iter().map(widened));
    let outcomes = Vec::from_iter(scores.iter().map(|scores| Outcome::Scores(scores)));
    let members = Vec::from_iter(columns.iter().map(|(_, groups)| &groups.members[..]));
    let links = test_links(&outcomes, &members);
    let component = |at: usize| components[at / columns.len()].0;
    let column = |at: usize| columns[at % columns.len()].0;
    let mut table = output.table("sheet.tsv", ["component", "column", "explained", "p", "q"])?;
    for (at, Link { strength, p, q }) in links.iter().enumerate() {
        table.row(&[&component(at), &column(at), &strength.map(rounded), p, q])?;
    }
    table.finish()?;
    if components.is_empty() {
        return Ok(String::new());
    }

    output.report.heading("The components and the sample sheet");
    draw(components, trusted, sheet, output)?;
    output.report.paragraph(
        "These components go with a column of the sheet beyond chance, allowing for the number of \
         tests (q). The share is that of the scores' variance which the column explains; numbers \
         are taken in quarters. `sheet.tsv` has every pair.",
    );
    let mut found = Vec::from_iter((0..links.len()).filter(|&at| links[at].is_significant()));
    let share = |at: usize| links[at].strength.unwrap_or(0.0);
    let percent = |at: usize| format!("{:.0}%", 100.0 * share(at));
    let row = |&at: &usize| {
        shown(&[&component(at), &column(at), &percent(at), &significant_digits(links[at].q)])
    };
    output
        .report
        .table(&["component", "column", "share", "q"], &Vec::from_iter(found.iter().map(row)));

    let Some(classes) = &sheet.classes else { return Ok(String::new()) };
    found.retain(|at| at.is_multiple_of(columns.len()) && at / columns.len() < trusted);
    let heading = quoted(&classes.heading);
    Ok(match found.into_iter().max_by(|&a, &b| share(a).total_cmp(&share(b))) {
        Some(best) => format!(
            " The column {heading} goes best with {}, and explains {} of its scores' variance.",
            component(best),
            percent(best)
        ),
        None => format!(" No leading component goes with the column {heading} beyond chance."),
    })
}

/// A single component is set against the samples' order.
fn draw(components: &[Scores], trusted: usize, sheet: &Sheet, output: &mut Output) -> Result<()> {
    let (first, second) = (components[0], components.get(1));
    let up = |sample: usize| second.map_or(sample as f64 + 1.0, |second| second.1[sample].into());
    let points = Vec::from_iter(
        (0..first.1.len()).map(|sample| (sample, (first.1[sample].into(), up(sample)))),
    );
    let Some(colouring) = sheet.colouring(&points) else { return Ok(()) };
    let title = |at: usize| {
        format!("Score of {}{}", components[at].0, if at < trusted { "" } else { " (not robust)" })
    };
    let scatter = Scatter {
        title: "The samples' scores",
        x_title: &title(0),
        y_title: &second.map_or("Sample".to_owned(), |_| title(1)),
        panels: vec![colouring],
        labels: Vec::new(),
    };
    let caption = "Each sample on the leading components, in the colour of its known class.";
    output.figure("figures/samples", &scatter.draw(), caption)
}
