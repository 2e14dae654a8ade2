//! A search's tries, and the folds of leave-one-out, as units for the executor.

use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, Prediction};
use super::motif::Motif;
use super::search::{Grower, find};
use super::seeds::Seeds;
use super::settings::SearchSettings;
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, Unit, Units};
use crate::matrix::Dense;
use crate::stats::random_stream;

#[derive(Serialize, Deserialize)]
pub struct Training {
    pub values: Dense,
    pub classes: Option<Vec<usize>>,
    pub seed: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum MotifSource {
    Search(SearchSettings),
    Given(Vec<Motif>),
}

/// A unit grows one seed.
#[derive(Serialize, Deserialize)]
pub struct Tries {
    pub training: Training,
    pub settings: SearchSettings,
}

/// A unit classifies one sample by the motifs of the others.
#[derive(Serialize, Deserialize)]
pub struct Folds {
    pub training: Training,
    pub source: MotifSource,
    /// What the classifier works on; by default the values as they are.
    pub logs: Option<Dense>,
}

impl Tries {
    pub fn find(&self, executor: Executor, control: &Control) -> Result<Vec<Motif>> {
        let Training { values, classes, seed } = &self.training;
        let tries = self.settings.tries;
        let mut seeds = Seeds::new(values, classes.as_deref(), &self.settings);
        let random = || random_stream(*seed, 0, 0);
        if seeds.depend_on_results() {
            return executor
                .run_in_turn(self, tries, control, |grow| find(&mut seeds, tries, random(), grow));
        }
        // Once to learn which seeds will be drawn, and once more with what they grew into.
        let mut drawn = Vec::new();
        find(&mut seeds, tries, random(), |seed| {
            drawn.push(seed);
            Ok(None)
        })?;
        let mut grown = executor.run(self, drawn, control)?.digests;
        find(&mut seeds, tries, random(), |seed| Ok(grown.remove(&seed).flatten()))
    }
}

impl Units for Tries {
    const NOUNS: [&str; 2] = ["try", "tries"];
    /// The seed's samples.
    type Task = Vec<usize>;
    type Digest = Option<Motif>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let Training { values, classes, .. } = &self.training;
        let grower = Grower::new(values, classes.as_deref(), &self.settings);
        Ok(move |unit: Unit<Vec<usize>>| Ok((grower.grow(&unit.task, &unit.control)?, ())))
    }
}

impl Folds {
    fn predict(&self, out: usize, control: &Control) -> Result<Option<Prediction>> {
        let Training { values, classes, seed } = &self.training;
        let others = without_column(values, out);
        let classes = classes.as_ref().map(|all| [&all[..out], &all[out + 1..]].concat());
        let classes = classes.as_deref();
        let motifs = match &self.source {
            MotifSource::Search(settings) => {
                let mut seeds = Seeds::new(&others, classes, settings);
                let grower = Grower::new(&others, classes, settings);
                let mut done = 0.0;
                find(&mut seeds, settings.tries, random_stream(*seed, 0, out + 1), |seed| {
                    done += 1.0;
                    control.advance(done / settings.tries as f64)?;
                    grower.grow(&seed, control)
                })?
            }
            MotifSource::Given(motifs) => motifs.iter().map(|motif| without(motif, out)).collect(),
        };
        let (logs, others) = match &self.logs {
            Some(logs) => (logs, without_column(logs, out)),
            None => (values, others),
        };
        let classifier = classes.and_then(|classes| Classifier::new(&motifs, &others, classes));
        Ok(classifier.and_then(|classifier| classifier.predict(|gene| logs[(gene, out)])))
    }
}

impl Units for Folds {
    const NOUNS: [&str; 2] = ["left-out sample", "left-out samples"];
    type Task = usize;
    type Digest = Option<Prediction>;
    type Whole = ();

    fn prepare<'a>(&'a self, _: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        Ok(|unit: Unit<usize>| Ok((self.predict(unit.task, &unit.control)?, ())))
    }
}

/// Takes the sample `out` from a motif, and renumbers those after it.
fn without(motif: &Motif, out: usize) -> Motif {
    let others = motif.samples.iter().filter(|&&sample| sample != out);
    Motif {
        samples: others.map(|&sample| sample - usize::from(sample > out)).collect(),
        ..motif.clone()
    }
}

fn without_column(values: &Dense, out: usize) -> Dense {
    Dense::from_fn(values.rows(), values.columns() - 1, |gene, at| {
        values[(gene, at + usize::from(at >= out))]
    })
}
