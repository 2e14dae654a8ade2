//! The found signatures in a catalogue's names, and each sample's exposures to those.

use std::collections::BTreeSet;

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
    /// The exposures are to the signatures of the `leading` rank.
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
        if pooled.stable_factors() == 0 {
            return Ok(Self { matches, assigned: None });
        }
        let found = whole.as_in_catalogue(&pooled.w);
        let (names, signatures) = offered(&found, &pooled.is_stable, &matches[leading], assigner);
        let mut tumours = Tumours::new(&counts.values, &signatures);
        tumours.opportunities = whole.opportunities;
        let fits = tumours.fit_all(control)?;
        let assigned = Some(assigner.assign((tumours, fits), names, context, control)?);
        Ok(Self { matches, assigned })
    }
}

/// Gives the names and the signatures to assign: those that are always allowed, the parts of the
/// stable ones that were `found`, and those of them that are new.
fn offered(
    found: &Dense,
    is_stable: &[bool],
    matches: &[Match],
    assigner: &Assigner,
) -> (Vec<String>, Dense) {
    let stable = (0..matches.len()).filter(|&a| is_stable[a]);
    let parts = stable.clone().flat_map(|a| &matches[a].parts).map(|&(known, _)| known);
    let known = BTreeSet::from_iter(parts.chain(assigner.always_allowed.iter().copied()));
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for a in known {
        names.push(assigner.catalogue.names[a].clone());
        columns.push(Vec::from_iter(assigner.catalogue.signatures.column(a)));
    }
    let numbered = SIGNATURE.numbered(matches.len());
    for a in stable.filter(|&a| matches[a].is_new()) {
        names.push(format!("{} (new)", numbered[a]));
        columns.push(found.column(a).collect());
    }
    (names, Dense::from_fn(found.rows(), columns.len(), |i, a| columns[a][i]))
}
