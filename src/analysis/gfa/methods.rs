//! How the components were found, as a paper says it.

use super::fit::Sampled;
use super::options::GfaOptions;
use crate::error::{counted, quoted};
use crate::method::gfa::Sparsity;

pub const OF_BATCH: &str = "The samples' scores, and their missing values, were inferred from the posterior \
                            draws of an earlier group factor analysis (Klami et al. 2015).";

/// `steps` tell how the views were joined and normalised.
pub fn of_fit(sampled: &Sampled, options: &GfaOptions, steps: &str) -> String {
    let (views, settings) = (&sampled.views, &sampled.settings);
    let logs = views.modes[0].views.iter().filter_map(|view| {
        Some(format!(
            "The values of {} {}. ",
            quoted(&view.name),
            views.scales.of_view(view)?.describe_logs()
        ))
    });
    let model = match settings.sparsity {
        Sparsity::Group if !settings.sparse_scores => "group factor analysis (Klami et al. 2015)",
        _ => "sparse group factor analysis (Klami et al. 2015; Bunte et al. 2016)",
    };
    let robust = match sampled.chains.len() {
        1 => String::new(),
        _ => format!(
            "A component was called robust if its effect correlated above {} in at least {:.0}% of the chains.",
            options.robust_correlation,
            100.0 * options.robust_share
        ),
    };
    let schedule = sampled.chosen().schedule;
    format!(
        "It was the first view. {}{steps}We fitted {model} by Gibbs sampling in {}, starting from {} components. The chain \
         that is reported ran {} sweeps, of which the first {} were burn-in. {robust}",
        String::from_iter(logs),
        counted(sampled.chains.len(), "chain"),
        settings.components[0],
        schedule.sweeps,
        schedule.burn_in,
    )
}
