//! A fit's headline.

use super::components::Fitted;
use super::views::Joined;
use crate::analysis::output::Output;
use crate::analysis::prose::listed;
use crate::error::{counted, quoted};
use crate::method::gfa::Artefact;

/// The answer names so many sets of views; the report has them all.
const MOST_SETS: usize = 12;

pub fn answer(modes: &[Fitted], chains: usize) -> String {
    if modes.iter().all(|mode| mode.components.is_empty()) {
        return "There was no structure found: no component stands above the noise, so each missing \
                cell is predicted by its feature's mean."
            .to_owned();
    }
    let set_apart = counted(modes[0].artefacts.len(), "component");
    if modes.iter().all(|mode| mode.trusted().is_empty()) {
        return format!(
            "There was no structure found, apart from {set_apart} of a single sample or of the \
             samples' depth."
        );
    }
    let mut answer = format!("Found {}.", describe(&modes[0], chains));
    if !modes[0].artefacts.is_empty() {
        answer +=
            &format!(" That leaves out {set_apart} of a single sample or of the samples' depth.");
    }
    if let Some(second) = modes.get(1) {
        answer += &format!(" The second mode has {}.", describe(second, chains));
    }
    answer
}

pub fn warn_of_artefacts(mode: &Fitted, output: &mut Output) {
    let names = &mode.names[mode.names.len() - mode.artefacts.len()..];
    let mut of_depth = Vec::new();
    for (name, artefact) in names.iter().zip(mode.artefacts) {
        match *artefact {
            Artefact::Depth => of_depth.push(name),
            Artefact::Sample(sample) => output.warn(format!(
                "The component {name} is little more than the sample {}, which is unlike the rest. \
                 Check that sample.",
                quoted(&mode.joined.samples[sample])
            )),
        }
    }
    if !of_depth.is_empty() {
        output.warn(format!(
            "Do not read {} as biology: the scores follow the shallow samples, whose counts are \
             noisier. Leaving those samples out may help.",
            listed(of_depth)
        ));
    }
}

pub fn warn_of_unrelated(joined: &Joined, unrelated: &[[usize; 2]], output: &mut Output) {
    let name = |pair: &[usize; 2]| pair.map(|view| quoted(&joined.views[view].name)).join(" with ");
    if !unrelated.is_empty() {
        output.warn(format!(
            "Some views agree no more than they would with their samples shuffled: {}. With so few samples, \
             patterns match by chance, so no component is said to be shared by such a pair. Check that the \
             samples are named rightly; more of them may show a weak link.",
            listed(unrelated.iter().take(MOST_SETS).map(name))
        ));
    }
}

fn describe(mode: &Fitted, chains: usize) -> String {
    let sets = mode.sets_of_views();
    let phrase = |(views, members): &(Vec<usize>, Vec<usize>)| {
        format!("{} {}", members.len(), mode.sharing(views))
    };
    let mut phrases: Vec<String> = sets.iter().take(MOST_SETS).map(phrase).collect();
    if sets.len() > MOST_SETS {
        phrases.push("more in the report".to_owned());
    }
    let (count, phrases) = (counted(mode.trusted().len(), "component"), phrases.join("; "));
    let others = mode.components.len() - mode.artefacts.len() - mode.trusted().len();
    match mode.are_robust.first() {
        _ if sets.is_empty() => count,
        None | Some(None) => format!("{count}: {phrases}"),
        Some(Some(false)) => format!(
            "{count}, but none that comes back in enough of the {chains} chains to be interpreted \
             by itself: {phrases}"
        ),
        _ if others == 0 => format!("{count}, on which the {chains} chains agree: {phrases}"),
        _ => format!(
            "{count} on which the {chains} chains agree: {phrases}. The fit also uses {} that the \
             chains do not agree on",
            counted(others, "other")
        ),
    }
}
