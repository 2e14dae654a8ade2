//! The components as tables, and in words: which views share what.

use super::fit::Sampled;
use super::views::Joined;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, listed, rounded, shown};
use crate::analysis::summary::Group;
use crate::error::Result;
use crate::kernel::Isa;
use crate::matrix::Names;
use crate::method::gfa::{Artefact, Component, Constants, Draw, GfaSettings, Side, Sparsity};

/// One mode of the chain that is reported.
pub struct Fitted<'a> {
    pub isa: Isa,
    pub joined: &'a Joined,
    /// The values, on the scale that was fitted.
    pub side: &'a Side,
    pub constants: &'a Constants,
    pub draws: &'a [Draw],
    pub components: &'a [Component],
    /// The components' names.
    pub names: Vec<String>,
    /// Whether each component came back in other chains, which is None with one chain.
    pub are_robust: Vec<Option<bool>>,
    /// The artefacts describe the last of the components.
    pub artefacts: &'a [Artefact],
}

impl<'a> Fitted<'a> {
    /// The components are numbered on through both modes.
    pub fn all(sampled: &'a Sampled) -> Vec<Self> {
        let chosen = sampled.comparison.chosen;
        let mut numbers = 1..;
        let fitted = |(mode, joined): (usize, _)| {
            let components = &sampled.comparison.components[chosen][mode];
            Self {
                isa: sampled.settings.isa,
                joined,
                side: &sampled.views.sides[mode],
                constants: &sampled.constants[mode],
                draws: &sampled.chains[chosen].draws[mode],
                components,
                are_robust: (0..components.len())
                    .map(|at| sampled.comparison.is_robust(mode, at))
                    .collect(),
                artefacts: if mode == 0 { &sampled.comparison.artefacts } else { &[] },
                names: numbers.by_ref().take(components.len()).map(|n| format!("c{n}")).collect(),
            }
        };
        sampled.views.modes.iter().enumerate().map(fitted).collect()
    }

    pub fn write_components(
        &self,
        settings: &GfaSettings,
        output: &mut Output,
    ) -> Result<Vec<Group>> {
        self.write_by_view("activity.tsv", |component, view| component.activity[view], output)?;
        self.write_by_view("explained.tsv", |component, view| component.explained[view], output)?;
        let inclusion = |one: &Component, view: usize| one.inclusion(self.side.views[view].clone());
        self.write_by_view("inclusion.tsv", inclusion, output)?;
        self.write_factors(output)?;
        let is_sparse = settings.sparse_scores || settings.sparsity != Sparsity::Group;
        if is_sparse {
            self.write_biclusters(output)?;
        }
        self.describe(is_sparse, output);
        Ok(self.groups())
    }

    /// Gives a loading on the scale that was fitted.
    pub fn loading(&self, component: &Component, feature: usize) -> f32 {
        component.loadings[feature] * self.constants.deviations[feature] as f32
    }

    pub fn file(&self, name: &str) -> String {
        if self.joined.is_second { format!("mode2/{name}") } else { name.to_owned() }
    }

    pub fn view_names(&self, views: impl IntoIterator<Item = usize>) -> Vec<String> {
        views.into_iter().map(|view| self.joined.views[view].name.clone()).collect()
    }

    /// Gives the components that the answer is about: the robust ones, or all if there are none;
    /// but no artefact.
    pub fn trusted(&self) -> &[Component] {
        let all = self.components.len() - self.artefacts.len();
        let robust =
            self.are_robust[..all].iter().filter(|&&is_robust| is_robust == Some(true)).count();
        &self.components[..if robust > 0 { robust } else { all }]
    }

    /// Gives the components' names as figures show them. One that should not be read by itself says why.
    pub fn labels(&self) -> Vec<String> {
        let first_artefact = self.components.len() - self.artefacts.len();
        let label = |(at, name): (usize, &String)| match self.are_robust[at] {
            _ if at >= first_artefact => format!("{name} (artefact)"),
            Some(false) => format!("{name} (not robust)"),
            Some(true) | None => name.clone(),
        };
        self.names.iter().enumerate().map(label).collect()
    }

    pub fn named(&self) -> impl Iterator<Item = (&String, &Component)> {
        self.names.iter().zip(self.components)
    }

    /// Gives each set of views with the trusted components that are active in just those, the
    /// widest set first.
    pub fn sets_of_views(&self) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut sets = std::collections::BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for (at, component) in self.trusted().iter().enumerate() {
            sets.entry(component.views().collect()).or_default().push(at);
        }
        let mut sets = Vec::from_iter(sets);
        sets.sort_by_key(|(views, _)| std::cmp::Reverse(views.len()));
        sets
    }

    pub fn sharing(&self, views: &[usize]) -> String {
        let names = listed(self.view_names(views.iter().copied()));
        match (views.len(), self.joined.views.len()) {
            (_, 1) => format!("in {names}"),
            (1, _) => format!("private to {names}"),
            (count, all) if count == all && all > 2 => format!("shared by all {all} views"),
            _ => format!("shared by {names}"),
        }
    }

    fn write_by_view(
        &self,
        file: &str,
        value: impl Fn(&Component, usize) -> f64,
        output: &Output,
    ) -> Result<()> {
        let views = self.view_names(0..self.joined.views.len());
        let value = |k: usize, view| rounded(value(&self.components[k], view));
        output.matrix(&self.file(file), "component", [&self.names, &views], value)
    }

    fn write_factors(&self, output: &Output) -> Result<()> {
        let [sample, feature] = self.joined.nouns();
        let score = |n: usize, k: usize| self.components[k].scores[n];
        let file = self.file("scores.tsv");
        output.matrix(&file, sample, [&self.joined.samples, &self.names], score)?;
        let header = ["view"].into_iter().chain(headed(feature, &self.names));
        let mut loadings = output.table(&self.file("loadings.tsv"), header)?;
        let mut noise = output.table(&self.file("noise.tsv"), ["view", feature, "sd"])?;
        let deviations = Draw::noise_deviations(self.draws);
        for (d, (view, name)) in self.joined.each_feature().enumerate() {
            loadings.cell(&view.name)?;
            loadings.labelled_row(name, self.components.iter().map(|one| self.loading(one, d)))?;
            noise.row(&[&view.name, &name, &(deviations[d] * self.constants.of(0, d).1 as f32)])?;
        }
        let header = ["component", "views", "strength", "samples", "features", "robust"];
        let mut list = output.table(&self.file("components.tsv"), header)?;
        for (at, (name, component)) in self.named().enumerate() {
            let (samples, features) = (component.samples().len(), component.features().len());
            let views = self.view_names(component.views()).join(", ");
            list.row(&[
                name,
                &views,
                &(component.strength as f32),
                &samples,
                &features,
                &self.are_robust[at],
            ])?;
        }
        loadings.finish()?;
        noise.finish()?;
        list.finish()
    }

    fn write_biclusters(&self, output: &Output) -> Result<()> {
        let header = ["bicluster", "kind", "view", "name", "weight", "probability"];
        let mut table = output.table(&self.file("biclusters.tsv"), header)?;
        let [sample, feature] = self.joined.nouns();
        let all = Vec::from_iter(self.joined.each_feature());
        for (name, one) in self.named() {
            for n in one.samples() {
                let (sample_name, view) = (&self.joined.samples[n], None::<String>);
                table.row(&[
                    name,
                    &sample,
                    &view,
                    sample_name,
                    &one.scores[n],
                    &one.scores_on[n],
                ])?;
            }
            for d in one.features() {
                let (view, feature_name) = all[d];
                let loading = self.loading(one, d);
                table.row(&[
                    name,
                    &feature,
                    &view.name,
                    &feature_name,
                    &loading,
                    &one.loadings_on[d],
                ])?;
            }
        }
        table.finish()
    }

    fn describe(&self, is_sparse: bool, output: &mut Output) {
        let second = if self.joined.is_second { " in the second mode" } else { "" };
        output.report.heading(&format!("Which views share what{second}"));
        if self.components.is_empty() {
            output.report.paragraph("No component is left: no structure found.");
            return;
        }
        let sentence = |(views, members): (Vec<usize>, Vec<usize>)| {
            let share = |&view: &usize| {
                let share: f64 =
                    members.iter().map(|&at| self.components[at].explained[view]).sum();
                format!("{:.0}% of {}", 100.0 * share, self.joined.views[view].name)
            };
            format!(
                "{} {} {}, with a variance of {}.",
                listed(members.iter().map(|&at| &self.names[at])),
                if members.len() == 1 { "is" } else { "are" },
                self.sharing(&views),
                listed(views.iter().map(share)),
            )
        };
        output.report.list(&self.sets_of_views().into_iter().map(sentence).collect::<Vec<_>>());
        let all: Vec<&str> = self.joined.each_feature().map(|(_, name)| name).collect();
        let row = |(at, (name, component)): (usize, (&String, &Component))| {
            let (samples, features) = (component.samples(), component.features());
            let is_back =
                self.are_robust[at].map_or("untested", |is| if is { "yes" } else { "no" });
            let leading =
                Vec::from_iter(features.iter().take(5).map(|&d| output.symbols.of(all[d])));
            let views = self.view_names(component.views()).join(", ");
            shown(&[name, &is_back, &leading.join(", "), &views, &samples.len(), &features.len()])
        };
        let [samples, features] = self.joined.nouns().map(|noun| format!("{noun}s"));
        let header = ["component", "comes back", "largest loadings", "views", &samples, &features];
        output.report.table(&header, &self.named().enumerate().map(row).collect::<Vec<_>>());
        let files = ["activity.tsv", "explained.tsv", "components.tsv", "biclusters.tsv"];
        let files =
            files[..3 + usize::from(is_sparse)].iter().map(|file| format!("`{}`", self.file(file)));
        output.report.paragraph(&format!(
            "Those that come back in other chains lead, the largest first. Do not interpret the \
             others one by one. A component's sign is arbitrary. Files: {}.",
            listed(files)
        ));
    }

    fn groups(&self) -> Vec<Group> {
        let features = self.joined.each_feature().map(|(_, name)| name.to_owned()).collect();
        let (samples, is_second) = (self.joined.samples.clone(), self.joined.is_second);
        let (genes, samples) = if is_second { (samples, features) } else { (features, samples) };
        let names = Names { genes, samples };
        let group = |(name, component): (&String, &Component)| {
            let (samples, features) = (component.samples(), component.features());
            let (genes, samples) =
                if is_second { (samples, features) } else { (features, samples) };
            let name = format!("{name}: {}", self.sharing(&Vec::from_iter(component.views())));
            Group::new(name, &names, &genes, &samples).scored("strength", Some(component.strength))
        };
        self.named().map(group).collect()
    }
}
