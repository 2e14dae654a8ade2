//! Whether classes or factors go with the time to an event, such as death.

mod columns;
mod present;

use std::collections::HashSet;

use nalgebra::{DMatrix, DVector};

use super::covariates::{add_covariate, listed_headings};
use super::sheet::Sheet;
use crate::error::{Error, Result, quoted};
use crate::matrix::{Column, is_among};
use crate::method::two_sided::Nuisance;
use crate::options::{options, text};
use crate::stats::{FollowUp, Hazard, log_rank_p, mean_and_deviation};

const NORMAL_TISSUE: &str = "n normal nat adjacent adj control blood";

options! {
    pub struct SurvivalOptions() {
        /// The heading of the sample sheet's column of survival times. Columns that are plainly so
        /// named, such as time and event, or OS.time and OS, are found by themselves.
        time: Option<String> = text("timeColumn"),
        /// The heading of the column that says whether that time ended with the event: 1 or 0, dead
        /// or alive, or the like.
        event: Option<String> = text("eventColumn"),
        /// The headings, with commas between them, of columns such as age or stage, for which the
        /// factors' hazard ratios are adjusted.
        covariates: Option<String> = text("covariates").rare(),
    }
}

#[derive(Clone)]
pub struct Survival {
    /// The headings of the times and of the events.
    headings: [String; 2],
    /// One sample of each patient whose time and event are known.
    followed: Vec<(usize, FollowUp)>,
    /// The other samples' names: those with no time or event, and a patient's further ones.
    left_out: [Vec<String>; 2],
    adjustment: Adjustment,
}

#[derive(Clone)]
struct Adjustment {
    headings: Vec<String>,
    /// The followed samples that have every covariate.
    followed: Vec<(usize, FollowUp)>,
    /// The names of the followed samples that lack one.
    lacking: Vec<String>,
    /// Each has a value for every followed sample.
    regressors: Vec<DVector<f64>>,
}

/// Gives the `sheet` its survival, if it has any. Columns that no option named cannot fail the job.
pub fn add_survival(
    sheet: &mut Sheet,
    options: &SurvivalOptions,
    samples: &[String],
) -> Result<()> {
    let is_asked_for =
        options.time.is_some() || options.event.is_some() || options.covariates.is_some();
    let Some(columns) = columns::find(sheet, options, is_asked_for)? else { return Ok(()) };
    match Survival::read(columns, sheet, options, samples) {
        Ok(survival) => {
            sheet.others.retain(|(heading, _)| !survival.headings.contains(heading));
            sheet.survival = Some(survival);
        }
        Err(error) if is_asked_for => return Err(error),
        Err(error) => {
            sheet.remarks.push(format!("Survival was not compared, since {}.", error.message))
        }
    }
    Ok(())
}

impl Survival {
    fn read(
        [time, event]: [Column; 2],
        sheet: &Sheet,
        options: &SurvivalOptions,
        samples: &[String],
    ) -> Result<Self> {
        let times = columns::times_or_follow_up(&time, sheet, samples)?;
        let events = columns::events(&event, samples)?;
        let is_first = first_of_patients(&sheet.patients(samples.len()), &times, samples);
        let (mut followed, mut left_out) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (sample, name) in samples.iter().enumerate() {
            match times[sample].zip(events[sample]) {
                None => left_out[0].push(name.clone()),
                Some(_) if !is_first[sample] => left_out[1].push(name.clone()),
                Some((time, has_event)) => followed.push((sample, FollowUp { time, has_event })),
            }
        }
        if !followed.iter().any(|(_, patient)| patient.has_event) {
            let message = "no sample of the matrix has both a time and an event; check the columns";
            return Err(Error::unsuitable(message).for_option("eventColumn"));
        }
        if events.contains(&Some(false)) && followed.iter().all(|(_, patient)| patient.has_event) {
            let message = format!(
                "in the column {}, only patients with the event have a time; give the others the time for which they were followed",
                quoted(&time.heading)
            );
            return Err(Error::unsuitable(message).for_option("timeColumn"));
        }
        let adjustment = Adjustment::read(sheet, options, &followed, samples)?;
        Ok(Self { headings: [time.heading, event.heading], followed, left_out, adjustment })
    }

    pub fn log_rank_p(&self, clusters: &[Option<usize>], rank: usize) -> Option<f64> {
        log_rank_p(&self.by_cluster(clusters, rank))
    }

    fn by_cluster(&self, clusters: &[Option<usize>], rank: usize) -> Vec<Vec<FollowUp>> {
        let mut groups = vec![Vec::new(); rank];
        for &(sample, patient) in &self.followed {
            clusters[sample].into_iter().for_each(|cluster| groups[cluster].push(patient));
        }
        groups
    }

    /// Gives the hazard ratio for one standard deviation of the samples' `scores`.
    fn hazard(&self, scores: &[f32]) -> Option<Hazard> {
        let Adjustment { followed, regressors, .. } = &self.adjustment;
        let scores = Vec::from_iter(followed.iter().map(|&(sample, _)| f64::from(scores[sample])));
        let (mean, deviation) = mean_and_deviation(scores.iter().copied());
        let standard = DVector::from_vec(scores).add_scalar(-mean) / deviation;
        let all = DMatrix::from_columns(&[&[standard], &regressors[..]].concat());
        Hazard::of(&Vec::from_iter(followed.iter().map(|&(_, patient)| patient)), &all)
    }
}

/// Says of each sample whether it stands for its patient. That is the first by name, with normal
/// tissue last. Samples of different times are of different patients, whatever else they share.
fn first_of_patients(
    patients: &[Option<usize>],
    times: &[Option<f64>],
    samples: &[String],
) -> Vec<bool> {
    let is_normal = |name: &str| {
        let mut words = name.split(|letter: char| !letter.is_alphabetic()).skip(1);
        words.any(|word| is_among(NORMAL_TISSUE, &word.to_lowercase()))
    };
    let mut order = Vec::from_iter(0..samples.len());
    order.sort_by_key(|&sample| (is_normal(&samples[sample]), &samples[sample]));
    let (mut seen, mut is_first) = (HashSet::new(), vec![true; samples.len()]);
    for sample in order {
        let time = times[sample].map(f64::to_bits);
        is_first[sample] = patients[sample].is_none_or(|patient| seen.insert((patient, time)));
    }
    is_first
}

impl Adjustment {
    fn read(
        sheet: &Sheet,
        options: &SurvivalOptions,
        followed: &[(usize, FollowUp)],
        samples: &[String],
    ) -> Result<Self> {
        let columns =
            listed_headings(&options.covariates).map(|heading| sheet.column(heading, "covariates"));
        let columns: Vec<Column> = columns.collect::<Result<_>>()?;
        let (followed, lacking): (Vec<(usize, FollowUp)>, Vec<_>) = followed
            .iter()
            .partition(|&&(sample, _)| columns.iter().all(|column| column.text(sample).is_some()));
        let lacking = lacking.iter().map(|&(sample, _)| samples[sample].clone()).collect();
        if followed.is_empty() {
            let message = "no sample with a survival time has all the `covariates`; name fewer";
            return Err(Error::unsuitable(message).for_option("covariates"));
        }
        let rows = Vec::from_iter(followed.iter().map(|&(sample, _)| Some(sample)));
        let names = Vec::from_iter(followed.iter().map(|&(sample, _)| samples[sample].clone()));
        let mut nuisance = Nuisance::of_blocks(&vec![0; rows.len()]);
        let mut headings = Vec::new();
        for Column { heading, cells } in columns {
            let column = Column { heading, cells: cells.select(&rows) };
            add_covariate(&column, &names, &mut nuisance)?;
            headings.push(column.heading);
        }
        Ok(Self { headings, followed, lacking, regressors: nuisance.covariates().to_vec() })
    }
}
