//! The normalisations. Each is one or two passes of (x - centre) / spread, by gene or by sample.

use serde::{Deserialize, Serialize};

use super::stage::{Altered, Stage};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use crate::matrix::Stats;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Normalise {
    None,
    Centre,
    CentreRows,
    CentreColumns,
    CentreRowsColumns,
    StandardiseRows,
    StandardiseColumns,
    /// Getz et al. (2000).
    ScaleColumnsNormaliseRows,
}

/// Centre and spread. A spread of 0 makes zeros.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shift(f64, f64);

#[derive(Clone, Copy, PartialEq)]
enum Along {
    All,
    Genes,
    Samples,
}

/// Along what, how, and the sentence for the report.
type Pass = (Along, fn(&Stats) -> Shift, &'static str);

const CENTRE: fn(&Stats) -> Shift = |stats| Shift(stats.mean(), 1.0);
const STANDARDISE: fn(&Stats) -> Shift = |stats| Shift(stats.mean(), stats.variance().sqrt());
const CENTRE_GENES: Pass = (Along::Genes, CENTRE, "Subtracted each gene's mean.");
const CENTRE_SAMPLES: Pass = (Along::Samples, CENTRE, "Subtracted each sample's mean.");

impl Normalise {
    pub const ALL: [(&str, Normalise); 8] = [
        ("none", Self::None),
        ("centre", Self::Centre),
        ("centre-rows", Self::CentreRows),
        ("centre-columns", Self::CentreColumns),
        ("centre-rows-columns", Self::CentreRowsColumns),
        ("standardise-rows", Self::StandardiseRows),
        ("standardise-columns", Self::StandardiseColumns),
        ("scale-columns-normalise-rows", Self::ScaleColumnsNormaliseRows),
    ];

    /// Gives what it learnt of the genes, or uses what is `known`. Samples are always their own.
    pub fn apply(self, stage: &mut Stage, known: Option<&[Shift]>) -> Result<Vec<Shift>> {
        let mut learnt = Vec::new();
        for &(along, measure, sentence) in self.passes() {
            let shifts = match (along, known) {
                (Along::All | Along::Genes, Some(known)) => known.to_vec(),
                _ => self.measure(stage, along, measure)?,
            };
            stage.map("normalise", |i, j, x| {
                let Shift(centre, spread) = match along {
                    Along::All => shifts[0],
                    Along::Genes => shifts[i],
                    Along::Samples => shifts[j],
                };
                if spread == 0.0 { 0.0 } else { (x - centre) / spread }
            })?;
            stage.done.push(sentence.to_owned());
            if along != Along::Samples {
                learnt = shifts;
            }
        }
        Ok(learnt)
    }

    pub fn is_by_sample(self) -> bool {
        self.passes().iter().any(|pass| pass.0 == Along::Samples)
    }

    /// How many shifts it learns.
    pub fn learnt(self, genes: usize) -> usize {
        let count = |&(along, ..): &Pass| match along {
            Along::All => 1,
            Along::Genes => genes,
            Along::Samples => 0,
        };
        self.passes().iter().map(count).sum()
    }

    fn passes(self) -> &'static [Pass] {
        match self {
            Self::None => &[],
            Self::Centre => &[(Along::All, CENTRE, "Subtracted the mean of all values.")],
            Self::CentreRows => &[CENTRE_GENES],
            Self::CentreColumns => &[CENTRE_SAMPLES],
            Self::CentreRowsColumns => &[CENTRE_GENES, CENTRE_SAMPLES],
            Self::StandardiseRows => &[(
                Along::Genes,
                STANDARDISE,
                "Brought each gene to mean 0 and standard deviation 1.",
            )],
            Self::StandardiseColumns => &[(
                Along::Samples,
                STANDARDISE,
                "Brought each sample to mean 0 and standard deviation 1.",
            )],
            Self::ScaleColumnsNormaliseRows => &[
                (
                    Along::Samples,
                    |stats| Shift(0.0, stats.mean()),
                    "Divided each sample by its mean.",
                ),
                (
                    Along::Genes,
                    |stats| Shift(stats.mean(), stats.deviance.sqrt()),
                    "Brought each gene to mean 0 and length 1.",
                ),
            ],
        }
    }

    fn measure(
        self,
        stage: &mut Stage,
        along: Along,
        measure: fn(&Stats) -> Shift,
    ) -> Result<Vec<Shift>> {
        let matrix = stage.matrix()?;
        let (kind, names, stats) = match along {
            Along::All => {
                let matrix = matrix.description();
                let observed = (matrix.rows * matrix.columns) as u64 - matrix.missing;
                return Ok(vec![Shift(matrix.sum / observed.max(1) as f64, 1.0)]);
            }
            Along::Genes => ("gene", &stage.names.genes, matrix.row_stats()?),
            Along::Samples => ("sample", &stage.names.samples, matrix.column_stats()?),
        };
        let shifts: Vec<Shift> = stats.iter().map(measure).collect();
        let flat = (0..shifts.len()).filter(|&at| shifts[at].1 == 0.0 && stats[at].observed > 0);
        let flat: Vec<&String> = flat.map(|at| &names[at]).collect();
        if let Some(name) = flat.first() {
            if (self, along) == (Self::ScaleColumnsNormaliseRows, Along::Samples) {
                let message = format!(
                    "sample {} has mean 0, so it cannot be divided by it; remove it, or give \
                     `normalise` another value",
                    quoted(name)
                );
                return Err(Error::new(Code::UnsuitableData, message).for_option("normalise"));
            }
            let count = counted(flat.len(), &format!("constant {kind}"));
            let names = some_of(&flat);
            stage.warnings.push(format!("Normalising turned {count} into zeros: {names}."));
            let reason = "constant, so normalised to zeros";
            let altered =
                |name: &String| Altered { kind, name: name.clone(), reason: reason.to_owned() };
            stage.altered.extend(flat.into_iter().map(altered));
        }
        Ok(shifts)
    }
}
