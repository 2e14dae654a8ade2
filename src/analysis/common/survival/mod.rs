//! Whether classes or factors go with the time to an event, such as death.

mod columns;
mod present;

use nalgebra::{DMatrix, DVector};

use super::covariates::{add_covariate, listed_headings};
use super::sheet::Sheet;
use crate::error::{Error, Result};
use crate::matrix::Column;
use crate::method::two_sided::Nuisance;
use crate::options::{options, text};
use crate::stats::{FollowUp, Hazard, log_rank_p, mean_and_deviation};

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
    /// They have a value for each of those.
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
        let (times, events) = (columns::times(&time, samples)?, columns::events(&event, samples)?);
        let is_first = sheet.first_of_patients(samples);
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
        let mut followed = followed.to_vec();
        followed.retain(|&(sample, _)| columns.iter().all(|column| column.text(sample).is_some()));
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
        Ok(Self { headings, followed, regressors: nuisance.covariates().to_vec() })
    }
}
