//! The found signatures in a catalogue's names, and each sample's exposures to those.

use super::{Extracted, SIGNATURE};
use crate::analysis::common::mutations::{Assigned, Assigner, Counts};
use crate::analysis::plan::Context;
use crate::error::Result;
use crate::matrix::Dense;
use crate::method::signatures::{Match, Matcher, Tumours};

pub struct Naming {
    /// For each rank, what each of its signatures is made of.
    pub matches: Vec<Vec<Match>>,
    /// It is None if there is no stable signature to assign.
    pub assigned: Option<Assigned>,
}

impl Naming {
    /// The samples are offered the parts of the `leading` rank's stable signatures, those of them
    /// that are new, and those that are always allowed.
    pub fn of(
        ranks: &[Extracted],
        leading: usize,
        assigner: &Assigner,
        counts: &Counts,
        context: &Context,
    ) -> Result<Self> {
        let (catalogue, control) = (&assigner.catalogue, &context.control.part(0.85, 0.95));
        let (whole, _) = assigner.fit(counts, control)?;
        let matcher = Matcher::new(&catalogue.signatures);
        let matches_of = |rank: &Extracted| {
            let w = whole.as_in_catalogue(&rank.pooled.w);
            let find = |a| matcher.find(&Vec::from_iter(w.column(a).map(f64::from)));
            Vec::from_iter((0..w.columns()).map(find))
        };
        let matches = Vec::from_iter(ranks.iter().map(matches_of));

        let pooled = &ranks[leading].pooled;
        let (found, found_names) =
            (whole.as_in_catalogue(&pooled.w), SIGNATURE.numbered(pooled.rank()));
        let stable = || (0..pooled.rank()).filter(|&a| pooled.is_stable[a]);
        if stable().count() == 0 {
            return Ok(Self { matches, assigned: None });
        }
        let is_part =
            |known| stable().any(|a| matches[leading][a].parts.iter().any(|part| part.0 == known));
        let known = (0..catalogue.names.len())
            .filter(|&a| assigner.always_allowed.contains(&a) || is_part(a));
        let known = known.map(|a| (catalogue.names[a].clone(), &catalogue.signatures, a));
        let new = stable().filter(|&a| matches[leading][a].is_new());
        let offered = Vec::from_iter(
            known.chain(new.map(|a| (format!("{} (new)", found_names[a]), &found, a))),
        );

        let signatures =
            Dense::from_fn(found.rows(), offered.len(), |i, at| offered[at].1[(i, offered[at].2)]);
        let mut tumours = Tumours::new(&counts.values, &signatures);
        tumours.opportunities = whole.opportunities;
        let fits = tumours.fit_all(control)?;
        let names = offered.into_iter().map(|(name, ..)| name).collect();
        let assigned = Some(assigner.assign((tumours, fits), names, context, control)?);
        Ok(Self { matches, assigned })
    }
}
