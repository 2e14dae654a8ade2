//! The maps of one rank's usages.

use super::PROGRAM;
use super::describe::Program;
use crate::analysis::common::pooled::map_of_shares;
use crate::analysis::common::sample_axis::{by_leading_factor, factor_numbers};
use crate::analysis::common::sheet::Sheet;
use crate::analysis::output::Output;
use crate::error::Result;
use crate::matrix::{Dense, EMBEDDINGS, coordinate_headings};
use crate::plot::{Axis, Places, Scale, borrowed};

/// `usages` are of these `cells` of the matrix.
pub fn draw_usages(
    usages: &Dense,
    cells: &[usize],
    sheet: &Sheet,
    output: &mut Output,
) -> Result<()> {
    let rank = usages.columns();
    let numbers = factor_numbers(rank);
    let programs = Axis { title: "Program", labels: &borrowed(&numbers) };
    let order = by_leading_factor(usages, &usages.leading_columns());
    let sorted = Dense::from_fn(order.len(), rank, |j, a| usages[(order[j], a)]);
    let mut tracks = sheet.tracks(order.iter().map(|&j| cells[j]));
    if let Some(first) = tracks.first_mut().filter(|_| sheet.classes.is_some()) {
        first.name = "Known type";
    }
    let columns = Axis { title: "Cell", labels: &vec![""; order.len()] };
    let map = map_of_shares(
        &format!("Usage of {rank} programs"),
        [programs, columns],
        &sorted,
        "Usage",
        tracks,
    );
    let caption = "Each column is a cell, and its usages add up to 1. A cell type uses one program; an activity is shared by several types.";
    output.figure(&format!("k{rank}/usages"), &map, caption)?;

    let Some(known) = &sheet.classes else { return Ok(()) };
    let mut sums = vec![vec![0.0; rank]; known.names().len()];
    for (&cell, usage) in cells.iter().zip(usages.each_row()) {
        if let Some(kind) = known.members()[cell] {
            sums[kind].iter_mut().zip(usage).for_each(|(sum, share)| *sum += share);
        }
    }
    let means = Dense::new(rank, sums.concat()).row_shares();
    let names = [&PROGRAM.numbered(rank), known.names()];
    output.matrix(&format!("k{rank}/usage-by-type.tsv"), "program", names, |a, kind| {
        means[(kind, a)]
    })?;
    let types = Axis { title: "Known type", labels: &borrowed(known.names()) };
    let map =
        map_of_shares("Usage by known type", [programs, types], &means, "Mean usage", Vec::new());
    output.figure(
        &format!("k{rank}/usage-by-type"),
        &map,
        "The mean usage of each program in each known type of cell.",
    )
}

/// Draws each program's usage on each embedding that came with the matrix.
pub fn draw_places(
    usages: &Dense,
    described: &[Program],
    cells: &[usize],
    sheet: &Sheet,
    output: &mut Output,
) -> Result<()> {
    let title = |(number, program): (usize, &Program)| {
        let kind = program.kind.as_ref().map_or("", |kind| &kind.name);
        [format!("{number}. {kind}"), program.first_symbols.join(", ")]
    };
    let panels = Vec::from_iter((1..).zip(described).map(title));
    for (embedding, place) in EMBEDDINGS {
        let [Ok(across), Ok(up)] = coordinate_headings(embedding)
            .map(|heading| sheet.column(&heading, "").map(|column| column.numbers()))
        else {
            continue;
        };
        let figure = Places {
            title: &format!("Usage of each program, on the {place}"),
            points: &Vec::from_iter(cells.iter().map(|&cell| (across[cell], up[cell]))),
            panels: &panels,
            value: &|a, cell| usages[(cell, a)],
            scale: Scale::Sequential { min: 0.0, max: 1.0 },
            scale_title: "Usage",
        };
        let caption = format!(
            "Each dot is a cell or spot, where the file's own `{embedding}` puts it. Dots that overlap show their mean."
        );
        let stem = format!("k{}/usages-{}", usages.columns(), embedding.trim_start_matches("X_"));
        output.figure(&stem, &figure.draw(), &caption)?;
    }
    Ok(())
}
