//! The options of PSMF, and the settings that they stand for.

use crate::analysis::common::enrichment::EnrichmentOptions;
use crate::error::{Error, Result, quoted};
use crate::method::psmf::{Inference, Init, PsmfSettings};
use crate::options::{choice, flag, integer, number, options, text};

options! {
    pub struct PsmfOptions() {
        /// How many factors there are in all; by default 20, or one for every ten genes if that is
        /// fewer.
        factors: Option<usize> = integer("factors", 1, 1000),
        /// The most factors of one gene; by default 3, or less if factors or samples are that few.
        max_factors_per_gene: Option<usize> = integer("maxFactorsPerGene", 1, 10),
        /// With smf, the hard baseline, every gene gets the most factors allowed, and no
        /// probabilities.
        inference: Inference = choice("method", &METHODS).or(Inference::Variational),
        /// First take log2(x + 1).
        log2: bool = flag("log2").or(false),
        /// Then subtract each gene's mean, so that factors describe its changes and not its level.
        /// By default that is done where the levels would drown the changes, as in logarithms.
        centre: Option<bool> = flag("centre"),
        /// Where the factors start. From random profiles, planted factors are missed far more
        /// often.
        init: Init = choice("init", &INITS).or(Init::KMeans).rare(),
        /// The odds of a gene having 1, 2, ... factors, parted by commas. By default each further
        /// factor divides them by the root of the number of samples.
        prior: Option<String> = text("prior").rare(),
        /// How many starts; the best fit is kept.
        restarts: usize = integer("restarts", 1, 1000).or(1).rare(),
        /// The most iterations from one start.
        max_iterations: usize = integer("maxIterations", 2, 1_000_000).or(200).rare(),
        /// A fit ends once the free energy falls by less than this for each cell, or with smf the
        /// error by this share.
        tolerance: f64 = number("tolerance", 0.0, 1.0).or(1e-6).rare(),
        enrichment: EnrichmentOptions = EnrichmentOptions::attached(),
    }
}

const METHODS: [(&str, Inference); 2] =
    [("psmf", Inference::Variational), ("smf", Inference::Hard)];
const INITS: [(&str, Init); 2] = [("kmeans", Init::KMeans), ("random", Init::Random)];

impl PsmfOptions {
    pub fn settings(&self, factors: usize, samples: usize) -> Result<PsmfSettings> {
        if samples < 2 {
            let message = "the matrix has one sample, and PSMF needs at least two";
            return Err(Error::unsuitable(message));
        }
        let most = factors.min(samples - 1);
        let slots = self.max_factors_per_gene.unwrap_or(most.min(3));
        if slots > most {
            let message = format!(
                "`maxFactorsPerGene` is {slots}; with {factors} `factors` and {samples} samples it \
                 must be at most {most}"
            );
            return Err(Error::bad_option("maxFactorsPerGene", message));
        }
        let odds = match &self.prior {
            Some(text) => parse_odds(text, slots)?,
            // By default each further weight pays its price by the Bayesian information criterion.
            None => (0..slots).map(|extra| (samples as f64).powf(-0.5 * extra as f64)).collect(),
        };
        let total: f64 = odds.iter().sum();
        Ok(PsmfSettings {
            prior: odds.iter().map(|weight| weight / total).collect(),
            max_iterations: self.max_iterations,
            tolerance: self.tolerance,
        })
    }
}

fn parse_odds(text: &str, slots: usize) -> Result<Vec<f64>> {
    let number =
        |word: &str| word.trim().parse().ok().filter(|odds| (1e-100..1e100).contains(odds));
    let odds: Option<Vec<f64>> = text.split(',').map(number).collect();
    odds.filter(|odds| odds.len() == slots).ok_or_else(|| {
        let message = format!(
            "`prior` is {}; it must be {slots} positive numbers parted by commas, as \
             `maxFactorsPerGene` is {slots}",
            quoted(text)
        );
        Error::bad_option("prior", message)
    })
}
