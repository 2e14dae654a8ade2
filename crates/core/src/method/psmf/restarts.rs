//! Fits from several starts, as units for the executor. The lowest objective wins.

use serde::{Deserialize, Serialize};

use super::profiles::{Profiles, PsmfFit, PsmfSettings};
use super::{hard, start, variational};
use crate::comm::Comm;
use crate::error::Result;
use crate::executor::{DoUnit, Standing, Unit, Units};
use crate::stats::random_stream;

#[derive(Serialize, Deserialize)]
pub struct Restarts {
    pub profiles: Profiles,
    pub factors: usize,
    pub inference: Inference,
    pub init: Init,
    pub settings: PsmfSettings,
    pub seed: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Inference {
    Variational,
    Hard,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Init {
    KMeans,
    Random,
}

impl Restarts {
    fn fit(&self, unit: Unit<usize>) -> Result<PsmfFit> {
        let Unit { task: restart, control, checkpoint, .. } = unit;
        let Self { profiles, factors, settings, .. } = self;
        let mut random = random_stream(self.seed, *factors, restart);
        let start = match self.init {
            Init::KMeans => {
                start::k_means(profiles, *factors, &mut random, &control.part(0.0, 0.2))?
            }
            Init::Random => start::random(*factors, profiles.samples, &mut random),
        };
        let control = control.part(0.2, 1.0);
        match self.inference {
            Inference::Variational => {
                variational::fit(profiles, start, settings, checkpoint, &control)
            }
            Inference::Hard => hard::fit(profiles, start, settings, checkpoint, &control),
        }
    }
}

impl Units for Restarts {
    const NOUNS: [&str; 2] = ["start", "starts"];
    type Task = usize;
    /// The objective.
    type Digest = f64;
    type Whole = PsmfFit;

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        Ok(|unit: Unit<usize>| {
            let fit = self.fit(unit)?;
            Ok((fit.objective(), fit))
        })
    }

    fn standing(_: &usize, &cost: &f64) -> Option<Standing> {
        Some(Standing { contest: 0, cost })
    }
}
