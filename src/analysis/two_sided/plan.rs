//! What is settled of a two-sided test before the values are read.

use super::options::TestOptions;
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::values::{refuse_extreme, refuse_missing};
use crate::analysis::plan::Needs;
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, quoted, some_of};
use crate::matrix::{Names, StoredMatrix};
use crate::method::preparation::ValueScale;
use crate::method::two_sided::{Design, Procedure};

/// With fewer, the permutation test could hardly call a gene.
const LEAST_PARTITIONS: f64 = 1000.0;
/// No number of the stored form has a larger logarithm.
const LARGEST_LOG: f32 = 128.0;

const CONTROL_WORDS: [&str; 12] = [
    "control",
    "controls",
    "ctrl",
    "normal",
    "healthy",
    "wt",
    "wildtype",
    "untreated",
    "vehicle",
    "dmso",
    "mock",
    "baseline",
];

pub struct TestPlan {
    pub matrix: StoredMatrix,
    pub options: TestOptions,
    pub names: Names,
    pub known: KnownClasses,
    pub design: Design,
    /// The group that the others are compared with.
    pub control: usize,
    /// Not the one that was asked for, if the groups are too small for that.
    pub procedure: Procedure,
}

impl TestPlan {
    pub fn of(matrix: &StoredMatrix, options: TestOptions) -> Result<(Self, Needs)> {
        let names = matrix.names()?;
        let Some(known) = KnownClasses::read(&options.classes, &names.samples)? else {
            let message = "the test needs `classes`: each sample's group";
            return Err(Error::bad_option("classes", message));
        };
        let design = design(&known, &names.samples)?;
        let control = match &options.control {
            Some(name) => find_control(name, known.names())?,
            None => usual_control(known.names()),
        };
        check_level(&options)?;
        let most = matrix.rows().min(matrix.columns());
        if let Some(rank) = options.rank.filter(|&rank| rank > most) {
            let message = format!("`rank` is {rank}; this matrix allows from 1 to {most}");
            return Err(Error::bad_option("rank", message));
        }
        refuse_missing(matrix, "the test")?;
        if let Some(given) = options.input {
            check_scale(matrix, given)?;
        }
        let procedure = match options.procedure {
            Procedure::Permutation if design.partitions() < LEAST_PARTITIONS => Procedure::Holm,
            asked => asked,
        };

        let (genes, groups) = (matrix.rows(), design.sizes.len());
        let per_gene = 40 * (matrix.columns() + options.rank.unwrap_or(groups)) + 300;
        let needs = Needs {
            bytes: options.enrichment.check()? + (genes * per_gene) as u64,
            bytes_per_thread: (8 * genes * (groups + 4)) as u64,
            ..Needs::default()
        };
        let matrix = matrix.clone();
        Ok((Self { matrix, options, names, known, design, control, procedure }, needs))
    }
}

fn design(known: &KnownClasses, samples: &[String]) -> Result<Design> {
    let groups = known.names();
    let design = Design::new(known.of_every(samples)?, groups.len());
    let small = names_where(groups, |group| design.sizes[group] < 2);
    let message = if let [only] = groups {
        format!(
            "`classes` puts every sample in {}; the test needs at least two groups",
            quoted(only)
        )
    } else if !small.is_empty() {
        format!(
            "`classes` has fewer than two samples in {}; merge such a group with another, or \
             remove its sample",
            some_of(small)
        )
    } else {
        return Ok(design);
    };
    Err(Error::unsuitable(message).for_option("classes"))
}

/// The one group that is named like a control, or else the first.
fn usual_control(groups: &[String]) -> usize {
    let is_control_word =
        |word: &str| CONTROL_WORDS.iter().any(|own| own.eq_ignore_ascii_case(word));
    let is_named_so = |&group: &usize| {
        let words: Vec<&str> =
            groups[group].split(|letter: char| !letter.is_alphabetic()).collect();
        is_control_word(&words.concat()) || words.into_iter().any(is_control_word)
    };
    match Vec::from_iter((0..groups.len()).filter(is_named_so))[..] {
        [only] => only,
        _ => 0,
    }
}

fn find_control(name: &str, groups: &[String]) -> Result<usize> {
    let exact = groups.iter().position(|group| group == name);
    let in_any_case = groups.iter().position(|group| group.eq_ignore_ascii_case(name));
    exact.or(in_any_case).ok_or_else(|| {
        let message =
            format!("`control` is {}; it must be one of {}", quoted(name), some_of(groups));
        Error::bad_option("control", message)
    })
}

fn check_level(options: &TestOptions) -> Result<()> {
    let TestOptions { alpha, permutations, procedure, .. } = *options;
    if alpha == 0.0 {
        return Err(Error::bad_option("alpha", "`alpha` is 0, which no gene could pass; raise it"));
    }
    if procedure == Procedure::Permutation && 1.0 / (permutations + 1) as f64 > alpha {
        let message = format!(
            "`permutations` is {permutations}, so no gene could reach an `alpha` of {alpha}; ask \
             for at least {}",
            (1.0 / alpha).ceil() - 1.0
        );
        return Err(Error::bad_option("permutations", message));
    }
    Ok(())
}

/// Refuses values that do not suit the scale.
pub fn check_scale(matrix: &StoredMatrix, input: ValueScale) -> Result<()> {
    let (is_bad, complaint): (fn(f32) -> bool, _) = match input {
        ValueScale::Linear => (
            |x| x <= 0.0,
            "has no logarithm; set `input` to counts or log2, or raise intensities to a positive \
             floor",
        ),
        ValueScale::Log2 => {
            (|x| x.abs() > LARGEST_LOG, "is too large for a log2; set `input` to linear or counts")
        }
        ValueScale::Counts => {
            (|x| x < 0.0, "is no count; if the values are logarithms, set `input` to log2")
        }
    };
    refuse_extreme(matrix, is_bad, complaint).map_err(|error| error.for_option("input"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_is_the_one_group_named_like_one() {
        let control =
            |names: &str| super::usual_control(&Vec::from_iter(names.split(',').map(String::from)));
        let second =
            ["KO,WT", "treated,Untreated", "mutant,wild-type", "abnormal,Normal_2", "a,ctrl1,b"];
        assert_eq!(second.map(control), [1; 5]);
        assert_eq!(["a,b", "KO,WT male,WT female"].map(control), [0; 2]);
    }
}
