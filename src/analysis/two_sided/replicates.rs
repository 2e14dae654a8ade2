//! Samples that are repeats of one subject, such as its lanes, which are pooled into one.

use std::collections::HashMap;

use super::options::TestOptions;
use crate::analysis::common::covariates::listed_headings;
use crate::analysis::common::sheet::{SUBJECTS, Sheet};
use crate::error::{Error, Result, counted, quoted};
use crate::matrix::{Column, Dense, Groups};
use crate::method::preparation::{Transform, ValueScale};
use crate::stats::{mean_and_deviation, members_of};

const OPTION: &str = "replicateColumn";

pub struct Replicates {
    pub heading: String,
    /// The samples of each subject in each group.
    pub pools: Vec<Vec<usize>>,
    pub names: Vec<String>,
}

impl Replicates {
    /// Where no option names the column, it is one of subjects, some of which have several samples in a group.
    pub fn find(sheet: &Sheet, options: &TestOptions, samples: &[String]) -> Result<Option<Self>> {
        let groups = &sheet.full_classes(samples)?.groups;
        let pooled = |column: Column| Self::of(&column, groups, sheet, options);
        match options.replicate_column.as_deref() {
            Some(none) if none.eq_ignore_ascii_case("none") => Ok(None),
            Some(heading) => pooled(sheet.full_column(heading, OPTION, samples)?).map(Some),
            None => {
                let columns = sheet
                    .others
                    .iter()
                    .filter_map(|(heading, _)| sheet.full_column(heading, OPTION, samples).ok());
                let mut of_subjects = columns.filter(|column| column.is_headed_as(SUBJECTS));
                Ok(of_subjects.find_map(|column| {
                    pooled(column).ok().filter(|found| found.pools.len() < samples.len())
                }))
            }
        }
    }

    fn of(column: &Column, groups: &Groups, sheet: &Sheet, options: &TestOptions) -> Result<Self> {
        let subjects = column.groups();
        let pools = members_of(&pool_numbers(&subjects, groups));
        let heading = quoted(&column.heading);
        let refuse = |message: String| Err(Error::unsuitable(message).for_option(OPTION));
        let firsts = Vec::from_iter(pools.iter().map(|pool| Some(pool[0])));
        if groups.select(&firsts).sizes().contains(&1) {
            return refuse(format!(
                "a group has only one {heading}, so the differences between subjects cannot be measured; leave `{OPTION}` out"
            ));
        }
        for used in
            options.block_column.as_deref().into_iter().chain(listed_headings(&options.covariates))
        {
            let Ok(used) = sheet.column(used, OPTION) else { continue };
            if pools
                .iter()
                .any(|pool| pool.iter().any(|&sample| used.text(sample) != used.text(pool[0])))
            {
                let used = quoted(&used.heading);
                return refuse(format!(
                    "the repeats of one {heading} are pooled, but differ in {used}; do not correct for that column"
                ));
            }
        }
        let is_nested = subjects.is_nested_in(groups);
        let name = |pool: &Vec<usize>| {
            let [subject, group] =
                [&subjects, groups].map(|those| those.name_of(pool[0]).unwrap_or(""));
            if is_nested { subject.to_owned() } else { format!("{subject}_{group}") }
        };
        Ok(Self { heading: column.heading.clone(), names: pools.iter().map(name).collect(), pools })
    }

    /// Adds up counts. A sum that lacks one of its counts is missing.
    pub fn add_up(&self, counts: &Dense) -> Dense {
        Dense::from_fn(counts.rows(), self.pools.len(), |gene, pool| {
            self.pools[pool].iter().map(|&sample| f64::from(counts[(gene, sample)])).sum::<f64>()
                as f32
        })
    }

    /// Averages the values that are not missing, as the logarithms that `transform` makes of them.
    pub fn average(&self, values: &Dense, transform: Option<Transform>) -> Dense {
        let log = |x: f32| transform.map_or(x.into(), |transform| transform.apply(x.into()));
        Dense::from_fn(values.rows(), self.pools.len(), |gene, pool| {
            let logs = self.pools[pool].iter().map(|&sample| log(values[(gene, sample)]));
            let (mean, _) = mean_and_deviation(logs);
            transform.filter(|_| !mean.is_nan()).map_or(mean, |transform| transform.undo(mean))
                as f32
        })
    }

    pub fn describe(&self, scale: ValueScale) -> String {
        format!(
            "{} the samples of each {} into one, since repeats of a subject are no further evidence. That \
             leaves {}. To take them as unrelated, set `{OPTION}` to none.",
            if scale == ValueScale::Counts { "Added up" } else { "Averaged" },
            quoted(&self.heading),
            counted(self.pools.len(), "sample")
        )
    }
}

/// Gives samples the same number if they share both their subject and their group.
pub fn pool_numbers(subjects: &Groups, groups: &Groups) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |pair| {
        let next = numbers.len();
        *numbers.entry(pair).or_insert(next)
    };
    subjects.members.iter().zip(&groups.members).map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::two_sided::{Anova, Design, Logs, Nuisance};
    use crate::stats::{normal, random_stream};

    /// Says whether any gene passes Bonferroni's bound, which is the first step of Holm's.
    fn has_false_gene(values: &Dense, groups: Vec<usize>) -> bool {
        let nuisance = Nuisance::of_blocks(&vec![0; groups.len()]);
        let design = Design::new(groups, 0, nuisance).unwrap();
        let logs = Logs::of(values, None, None, &design);
        let anova = Anova::of(logs.centred, design, Some(&logs.levels));
        anova.tests[0].p.iter().any(|p| p * values.rows() as f64 <= 0.05)
    }

    #[test]
    fn level_holds_once_the_repeats_are_pooled() {
        let subjects = [0, 0, 0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 7, 7];
        let replicates =
            Replicates { heading: String::new(), pools: members_of(&subjects), names: Vec::new() };
        let mut false_sets = [0, 0];
        for seed in 0..1000 {
            let mut random = random_stream(seed, 0, 0);
            let mut values = Vec::new();
            for _ in 0..60 {
                let levels = [(); 8].map(|()| normal(&mut random));
                values.extend(subjects.map(|at| (levels[at] + 0.5 * normal(&mut random)) as f32));
            }
            let values = Dense::new(subjects.len(), values);
            let pooled = replicates.average(&values, None);
            false_sets[0] += usize::from(has_false_gene(&pooled, vec![0, 0, 0, 0, 1, 1, 1, 1]));
            false_sets[1] += usize::from(has_false_gene(&values, subjects.map(|at| at / 4).into()));
        }
        println!("Of 1,000 sets, those with a false gene, pooled and not: {false_sets:?}");
        assert!(false_sets[0] < 71 && false_sets[1] > 500);
    }
}
