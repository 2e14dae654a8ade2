//! The chains, as units for the executor. Each has its own random stream and one thread.

use serde::{Deserialize, Serialize};

use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::executor::{DoUnit, Unit, Units};
use crate::method::gfa::{Chain, GfaSettings, Halt, Side, sample};

#[derive(Serialize, Deserialize)]
pub struct Chains {
    /// Each mode's values, after normalising.
    pub sides: Vec<Side>,
    pub settings: GfaSettings,
}

impl Units for Chains {
    const NOUNS: [&str; 2] = ["chain", "chains"];
    type Task = usize;
    type Digest = Chain;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let sweeps = self.settings.schedule.sweeps as f64;
        Ok(move |unit: Unit<usize>| {
            let after_sweep = |done| unit.control.advance((done as f64 / sweeps).min(1.0));
            let Self { sides, settings } = self;
            let chain = sample(sides, settings, unit.task, unit.checkpoint, after_sweep);
            Ok((chain.map_err(explain)?, ()))
        })
    }

    fn variant(&self) -> String {
        self.settings.isa.name().to_owned()
    }
}

pub fn explain(halt: Halt) -> Error {
    match halt {
        Halt::Stopped(error) => error,
        Halt::Overflow => {
            let message = "the sampler's numbers overflowed; choose a `normalisation` that \
                               scales the values, and priors nearer the defaults";
            Error::unsuitable(message).for_option("normalisation")
        }
        Halt::NoRoom { bytes, room } => {
            let message = format!(
                "so many components remain that a chain's draws would take {} MB, and there is \
                     room for {} MB; lower `draws`, `chains` or `components`",
                bytes >> 20,
                room >> 20
            );
            Error::past_limit(message).for_option("draws")
        }
    }
}
