//! `model.json`: all that it takes to predict a new batch.

use std::borrow::Cow;
use std::io::{BufReader, Read};

use serde::{Deserialize, Serialize};

use super::components::Fitted;
use super::fit::Sampled;
use crate::error::{Code, Error, Result};
use crate::method::gfa::{Constants, Draw, Normalisation, condensed};
use crate::preprocess::Recipe;

/// Format 1 has no logarithms, and format 3 has them as recipes. `Recipe` reads those of format 2 too.
const FORMAT: u32 = 3;
/// The draws are condensed to this many numbers, which take 32 MB, so that a model is easy to upload.
pub const MOST_VALUES: usize = 6_000_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Model<'a> {
    gfa_format: u32,
    /// How many modes were fitted. Only the first is stored.
    modes: usize,
    pub sparse_scores: bool,
    pub normalisation: Normalisation,
    /// Each view's name and features.
    pub views: Vec<(String, Vec<String>)>,
    /// Each reported component's name, and its place in the draws.
    pub components: Vec<(String, usize)>,
    /// How each view's logarithms were taken. The list may be empty, if none were.
    #[serde(default)]
    pub log_scales: Vec<Option<Recipe>>,
    /// Whether each view holds shares. The list may be empty, if none does.
    #[serde(default)]
    pub are_shares: Vec<bool>,
    pub constants: Constants,
    pub draws: Cow<'a, [Draw]>,
}

impl<'a> Model<'a> {
    pub fn of(modes: &[Fitted<'a>], sampled: &Sampled) -> Self {
        let Fitted { joined, names, components, constants, draws, .. } = &modes[0];
        let views = joined.views.iter().map(|view| (view.name.clone(), view.features.clone()));
        Self {
            gfa_format: FORMAT,
            modes: modes.len(),
            sparse_scores: sampled.settings.sparse_scores,
            normalisation: sampled.normalisation,
            views: views.collect(),
            components: names.iter().cloned().zip(components.iter().map(|one| one.index)).collect(),
            log_scales: sampled.views.scales.logs.clone(),
            are_shares: sampled.views.scales.are_shares.clone(),
            constants: Constants::clone(constants),
            draws: condensed(sampled.settings.isa, draws, MOST_VALUES),
        }
    }

    pub fn read(source: impl Read) -> Result<Self> {
        let model = serde_json::from_reader(BufReader::new(source)).ok().filter(Self::is_sound);
        let message = "this is no model.json of Group Factor Analysis; one from an NMF goes to the \
                       projection analysis";
        let model = model.ok_or_else(|| Error::bad_file(message))?;
        if model.modes > 1 {
            let message =
                "a model with two modes cannot predict a new batch; fit one without `featureView`";
            return Err(Error::new(Code::BadOption, message));
        }
        Ok(model)
    }

    fn is_sound(&self) -> bool {
        let features: usize = self.views.iter().map(|(_, features)| features.len()).sum();
        let count = self.draws.first().map_or(0, |draw| draw.parts.len());
        let Constants { means, deviations, .. } = &self.constants;
        (1..=FORMAT).contains(&self.gfa_format)
            && [0, self.views.len()].contains(&self.log_scales.len())
            && self.log_scales.iter().flatten().all(Recipe::is_of_logs)
            && !self.draws.is_empty()
            && !self.views.is_empty()
            && self.views.iter().all(|(_, features)| !features.is_empty())
            && self.components.iter().all(|&(_, index)| index < count)
            && [means.len(), deviations.len()] == [features; 2]
            && deviations.iter().all(|&deviation| deviation > 0.0)
            && self.draws.iter().all(|draw| draw.is_sound(count, features))
    }
}
