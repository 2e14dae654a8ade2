//! Signatures as bar charts, in the order and the colours that the field uses.

use super::spellings::{join_keys, substitutions};
use crate::analysis::output::Output;
use crate::analysis::prose::pick;
use crate::error::Result;
use crate::plot::{Axis, Spectra, SpectrumGroup};

/// Each group, after the start of its channels' keys.
const GROUPS: [(&str, SpectrumGroup); 32] = [
    ("C>A", group("", "C>A", "#03bcee")),
    ("C>G", group("", "C>G", "#010101")),
    ("C>T", group("", "C>T", "#e32926")),
    ("T>A", group("", "T>A", "#cac9c9")),
    ("T>C", group("", "T>C", "#a1ce63")),
    ("T>G", group("", "T>G", "#ebc6c4")),
    ("AC>", group("", "AC>NN", "#03bdef")),
    ("AT>", group("", "AT>NN", "#0366cc")),
    ("CC>", group("", "CC>NN", "#a2cf63")),
    ("CG>", group("", "CG>NN", "#016601")),
    ("CT>", group("", "CT>NN", "#ff9999")),
    ("GC>", group("", "GC>NN", "#e42926")),
    ("TA>", group("", "TA>NN", "#ffb266")),
    ("TC>", group("", "TC>NN", "#ff8001")),
    ("TG>", group("", "TG>NN", "#cc99ff")),
    ("TT>", group("", "TT>NN", "#4c0199")),
    ("1:Del:C:", group("1 bp deletion", "C", "#fdbe6f")),
    ("1:Del:T:", group("1 bp deletion", "T", "#ff8002")),
    ("1:Ins:C:", group("1 bp insertion", "C", "#b0dd8b")),
    ("1:Ins:T:", group("1 bp insertion", "T", "#36a12e")),
    ("2:Del:R:", group("Deletion at a repeat, by length", "2", "#fdcab5")),
    ("3:Del:R:", group("Deletion at a repeat, by length", "3", "#fc8a6a")),
    ("4:Del:R:", group("Deletion at a repeat, by length", "4", "#f14432")),
    ("5:Del:R:", group("Deletion at a repeat, by length", "5+", "#bc191a")),
    ("2:Ins:R:", group("Insertion at a repeat, by length", "2", "#d0e1f2")),
    ("3:Ins:R:", group("Insertion at a repeat, by length", "3", "#94c4df")),
    ("4:Ins:R:", group("Insertion at a repeat, by length", "4", "#4a98c9")),
    ("5:Ins:R:", group("Insertion at a repeat, by length", "5+", "#1764ab")),
    ("2:Del:M:", group("Microhomology", "2", "#e2e2ef")),
    ("3:Del:M:", group("Microhomology", "3", "#b6b6d8")),
    ("4:Del:M:", group("Microhomology", "4", "#8683bd")),
    ("5:Del:M:", group("Microhomology", "5+", "#62409b")),
];

/// `charts` have a value for each of the `channels`.
pub fn draw_spectra(
    stem: &str,
    [title, y_title, caption]: [&str; 3],
    channels: &[String],
    mut charts: Vec<(String, Vec<f64>)>,
    output: &mut Output,
) -> Result<()> {
    let mut order = Vec::from_iter(0..channels.len());
    let (mut labels, mut groups) = (channels.to_vec(), Vec::new());
    if let Some(places) = keys(channels).iter().map(|key| place_of(key)).collect::<Option<Vec<_>>>()
    {
        order.sort_by_key(|&at| &places[at]);
        groups = order.iter().map(|&at| GROUPS[places[at].0].1).collect();
        labels = places.into_iter().map(|(_, label)| label).collect();
    }
    for (_, values) in &mut charts {
        *values = order.iter().map(|&at| values[at]).collect();
    }
    let x = Axis { title: "Channel", labels: &pick(&labels, &order) };
    output.figure(stem, &Spectra { title, x, y_title, charts, groups: &groups }.draw(), caption)
}

/// Gives keys that start with their group: C>TACG, AC>CA or 1:Del:C:0.
fn keys(channels: &[String]) -> Vec<String> {
    let key = |name: &String| name[2..5].to_owned() + &[0, 2, 6].map(|at| &name[at..=at]).concat();
    substitutions(channels)
        .map_or_else(|| join_keys(channels), |_| channels.iter().map(key).collect())
}

/// Gives a channel's group and its label. A longer rest is of a finer scheme, with too many to label.
fn place_of(key: &str) -> Option<(usize, String)> {
    let at = GROUPS.iter().position(|(start, _)| key.starts_with(start))?;
    Some((at, key[GROUPS[at].0.len()..].to_owned())).filter(|(_, label)| label.len() <= 3)
}

const fn group(family: &'static str, name: &'static str, colour: &'static str) -> SpectrumGroup {
    SpectrumGroup { family, name, colour }
}
