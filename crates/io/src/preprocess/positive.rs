//! The ways to be rid of negative values. None clips them, but for a few in new samples.

use serde::{Deserialize, Serialize};

use super::stage::Stage;
use crate::error::{Code, Result, counted};
use crate::matrix::{Description, Names};

pub const WAYS_OUT: &str = "set `makePositive` to subtract-min, to exponentiate (for logarithms), \
                            or in Standard NMF to fold-rows or fold-columns";
/// Up to this share of the cells may be negative by chance. Centred values have about half.
const MOST_STRAY: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MakePositive {
    None,
    SubtractMin,
    Exponentiate,
    /// Kim and Tidor (2003).
    FoldRows,
    FoldColumns,
}

pub fn refuse_negative(matrix: &Description, remedy: &str) -> Result<()> {
    let Some(cell) = &matrix.first_negative else { return Ok(()) };
    let count = counted(matrix.negative, "such cell");
    let complaint = format!("{} is negative ({count} in all); {remedy}", cell.text);
    Err(cell.refuse(Code::UnsuitableData, complaint))
}

/// For new samples of a fit that had no negative value. A few are the low end of the same scale.
pub fn raise_stray_negatives(stage: &mut Stage) -> Result<()> {
    let stored = stage.matrix()?;
    let matrix = stored.description();
    let cells = matrix.rows as u64 * matrix.columns as u64 - matrix.missing;
    if matrix.negative as f64 > MOST_STRAY * cells as f64 {
        let remedy = "the basis was fitted to data with none, so give values on the same scale";
        return refuse_negative(matrix, remedy);
    }
    if matrix.negative > 0 {
        let (count, least) = (counted(matrix.negative, "negative value"), stage.least()?);
        stage.done.push(format!(
            "Raised {count} of {cells} to 0, since the basis's data had none; the lowest was {}.",
            least.unwrap_or_default() as f32
        ));
        stage
            .change_genes(|_, gene| gene.retain(|entry| entry.value.is_nan() || entry.value > 0.0));
    }
    Ok(())
}

impl MakePositive {
    pub fn choices(may_fold: bool) -> Vec<(&'static str, Self)> {
        let mut choices = vec![
            ("none", Self::None),
            ("subtract-min", Self::SubtractMin),
            ("exponentiate", Self::Exponentiate),
        ];
        if may_fold {
            choices.extend([("fold-rows", Self::FoldRows), ("fold-columns", Self::FoldColumns)]);
        }
        choices
    }

    /// `least` is the least value.
    pub fn apply(self, stage: &mut Stage, least: f64) -> Result<()> {
        let sentence = match self {
            Self::None => {
                return refuse_negative(stage.matrix()?.description(), WAYS_OUT)
                    .map_err(|error| error.for_option("makePositive"));
            }
            Self::SubtractMin => {
                stage.map("makePositive", |_, _, x| x - least)?;
                format!("Subtracted the least value, {}, from all.", least as f32)
            }
            Self::Exponentiate => {
                stage.map("makePositive", |_, _, x| x.exp())?;
                "Replaced each value x by e^x.".to_owned()
            }
            Self::FoldRows => {
                let names = Names { genes: doubled(&stage.names.genes), ..stage.names.clone() };
                stage.rewrite(names, |matrix, push| {
                    matrix.scan_all(|_, values| {
                        let (up, down): (Vec<_>, Vec<_>) =
                            values.iter().map(|&x| halves(x).into()).unzip();
                        push(&up)?;
                        push(&down)
                    })
                })?;
                "Split each gene in two: its positive values (_up) and its negative ones (_down)."
                    .to_owned()
            }
            Self::FoldColumns => {
                let names = Names { samples: doubled(&stage.names.samples), ..stage.names.clone() };
                stage.rewrite(names, |matrix, push| {
                    matrix.scan_all(|_, values| {
                        push(&values.iter().flat_map(|&x| halves(x)).collect::<Vec<_>>())
                    })
                })?;
                "Split each sample in two: its positive values (_up) and its negative ones (_down)."
                    .to_owned()
            }
        };
        stage.done.push(sentence);
        Ok(())
    }
}

/// Missing stays missing in both.
fn halves(x: f32) -> [f32; 2] {
    [x, -x].map(|half| if half <= 0.0 { 0.0 } else { half })
}

fn doubled(names: &[String]) -> Vec<String> {
    names.iter().flat_map(|name| [format!("{name}_up"), format!("{name}_down")]).collect()
}
