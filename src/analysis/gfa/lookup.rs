//! The tables in which a reader finds the leading component of any feature or sample.

use super::components::Fitted;
use crate::analysis::output::Output;
use crate::analysis::prose::{shown, two_places};
use crate::matrix::largest;
use crate::method::gfa::Component;
use crate::report::Table;

/// Only the components that the answer trusts are looked at.
pub fn write(mode: &Fitted, output: &mut Output) {
    let trusted = mode.trusted();
    if trusted.is_empty() {
        return;
    }
    let leading = |value: &dyn Fn(&Component) -> f32| {
        let at = largest(trusted.iter().map(|component| value(component).abs()));
        let name = if value(&trusted[at]) == 0.0 { "none" } else { &mode.names[at] };
        (name, value(&trusted[at]))
    };
    let mut features = Vec::from_iter(
        mode.joined
            .each_feature()
            .enumerate()
            .map(|(d, named)| (named, leading(&|one| one.loadings[d]))),
    );
    features.sort_by(|(_, (_, a)), (_, (_, b))| b.abs().total_cmp(&a.abs()));
    let rows = features.iter().map(|((view, name), (component, loading))| {
        shown(&[
            &output.symbols.with_label(name),
            component,
            &two_places((*loading).into()),
            &view.name,
        ])
    });
    output.every_gene =
        Some(Table::new(&["feature", "leading component", "loading, normalised", "view"], rows));
    let rows = mode.joined.samples.iter().enumerate().map(|(n, sample)| {
        let (component, score) = leading(&|one| one.scores[n]);
        shown(&[sample, &component, &two_places(score.into())])
    });
    output.every_sample = Some(Table::new(&["sample", "leading component", "score"], rows));
}
