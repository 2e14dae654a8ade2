//! The verdict in words: the answer, its reason, and the warnings.

use super::compute::{Classified, classes_among};
use crate::analysis::listing::GroupWord;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, names_where, pick};
use crate::error::{Result, counted, quoted, some_of};
use crate::method::classification::{Doubt, FEW_SAMPLES, Verdict, calls_for_more};
use crate::method::preparation::ValueKind;

/// The sizes of more classes are given as a range.
const MOST_LISTED_SIZES: usize = 8;

impl Classified {
    /// `nuisances` are sentences about the markers. `removed` is the heading of the batches that were
    /// taken out.
    pub fn answer(&self, nuisances: Vec<String>, removed: Option<&str>) -> String {
        let mut sentences = vec![self.verdict()];
        if let Some(rank) = self.choice.recommended {
            sentences.extend(GroupWord::CLASS.also_supported(&self.choice.other_ranks()));
            sentences.extend(self.strays());
            sentences.extend(nuisances);
            sentences.extend(self.links[&rank].sentences(self.kind.scale(), removed));
        }
        let matching = self.links.iter().find(|(_, links)| links.match_the_classes());
        if let (Verdict::None, Some((rank, _))) = (self.choice.verdict, matching) {
            sentences.push(format!("Even so, the classes of rank {rank} match the known ones."));
        }
        let outliers = self.outliers();
        match outliers.len() {
            0 => {}
            1 => sentences.push(format!("Sample {} is unlike all the others.", some_of(outliers))),
            _ => sentences
                .push(format!("The samples {} are unlike all the others.", some_of(outliers))),
        }
        sentences.join(" ") + &self.study.dominance()
    }

    pub fn reason(&self) -> String {
        let Some(test) = &self.test else {
            return "The samples cannot be tested for classes: that takes at least four, which \
                    differ in more than their level."
                .to_owned();
        };
        let mut sentences = vec![format!(
            "The samples fall into groups that are up to {:.0}% tighter than those of one \
             population with the same correlations between its genes. The chance of such a \
             difference is {}{:.4}.",
            100.0 * test.tightening(),
            if test.is_at_limit() { "at most " } else { "" },
            test.p
        )];
        let chosen = self
            .candidates
            .iter()
            .find(|candidate| Some(candidate.rank) == self.choice.recommended);
        if let Some(chosen) = chosen {
            let rank = chosen.rank;
            let ground = match self.choice.best_scoring {
                _ if self.candidates.len() == 1 => {
                    "is the only one that was tried, so another may be better. It has the score"
                        .to_owned()
                }
                Some(coarser) if coarser != rank => format!(
                    "is recommended over rank {coarser}, which has the highest score, because its \
                     finer classes are stable too and have gaps all round. It has the score"
                ),
                _ => "is recommended because it has the highest score,".to_owned(),
            };
            let runs = if self.study.is_voted() { "runs that saw other genes" } else { "the runs" };
            sentences.push(format!(
                "Rank {rank} {ground} {:.3}. That weighs how far apart its classes lie (a \
                 separation of {:.2}), how well {runs} agree with them (a class stability of \
                 {:.2}), and their number.",
                chosen.score(),
                chosen.separation.score,
                chosen.stability
            ));
            let pair = |&(a, b): &(usize, usize)| format!("{} and {}", a + 1, b + 1);
            let pairs: Vec<String> = chosen.separation.touching.iter().take(5).map(pair).collect();
            if !pairs.is_empty() {
                sentences.push(format!(
                    "There is no gap between classes {}.",
                    pairs.join(", nor between ")
                ));
            }
        }
        let (tested, all) = (self.space.samples.len(), self.space.population);
        if tested < all {
            sentences
                .push(format!("The test used {tested} of the {all} samples, drawn at random."));
        }
        sentences.join(" ")
    }

    pub fn warn(&self, output: &mut Output) -> Result<()> {
        let reason = "unlike all the others, so left out of the verdict";
        output.set_aside("sample", &self.outliers(), reason, |count, names| {
            format!(
                "The verdict leaves out {count} unlike all the others: {names}. Each still has a \
                 class, which means little; check for a failed assay or a mix-up"
            )
        })?;
        let copies = pick(&self.study.names.samples, self.space.copies());
        let reason = "a copy of another, so left out of the verdict";
        output.set_aside("sample", &copies, reason, |count, names| {
            format!(
                "The verdict leaves out {count} with the same values as an earlier one: {names}. \
                 Check whether a sample was entered twice"
            )
        })?;
        self.warn_of_shaky_classes(output);
        self.warn_of_range(output);
        if self.kind == ValueKind::ZScores && self.choice.verdict != Verdict::Clear {
            output.warn(
                "Z-scores hide which genes vary most, and that can hide classes. If you have the \
                 values from before they were standardised, give those instead.",
            );
        }
        Ok(())
    }

    fn outliers(&self) -> Vec<&str> {
        pick(&self.study.names.samples, self.space.outliers())
    }

    /// Names the samples of the recommended rank's clusters that are too small to be classes.
    fn strays(&self) -> Option<String> {
        let clusters = &self.study.recommended()?.factors.clusters;
        let classes = self.classes();
        let is_stray = |sample: usize| {
            clusters[sample].is_some_and(|cluster| !classes.contains(&cluster))
                && !self.space.set_apart().contains(&sample)
        };
        match &names_where(&self.study.names.samples, is_stray)[..] {
            [] => None,
            [stray] => {
                Some(format!("Sample {} stands alone, and one sample is no class.", quoted(stray)))
            }
            strays => Some(format!(
                "The samples {} each stand alone, and one sample is no class.",
                some_of(strays)
            )),
        }
    }

    /// The recommended rank's clusters that are large enough to be classes.
    fn classes(&self) -> Vec<usize> {
        self.study
            .recommended()
            .map_or(Vec::new(), |rank| classes_among(&rank.factors, &self.space))
    }

    fn warn_of_shaky_classes(&self, output: &mut Output) {
        let Some(found) = self.study.recommended().and_then(|rank| rank.classes.as_ref()) else {
            return;
        };
        let shaky = found.shaky_among(&self.classes()).into_iter();
        let shaky = Vec::from_iter(shaky.map(|class| format!("class {}", class + 1)));
        if !shaky.is_empty() {
            output.warn(format!(
                "At rank {rank}, most runs split {}, so do not rely on that grouping. \
                 k{rank}/factors.tsv has each class's stability.",
                listed(shaky),
                rank = found.rank,
            ));
        }
    }

    fn verdict(&self) -> String {
        let doubts: Vec<String> =
            self.choice.doubts.iter().map(|&doubt| self.doubt(doubt)).collect();
        let doubts = doubts.join(", and ");
        let Some(classes) = self.study.recommended().and_then(|rank| rank.classes.as_ref()) else {
            return format!("No clear structure: {doubts}.");
        };
        let all_sizes = classes.sizes();
        let sizes = Vec::from_iter(self.classes().into_iter().map(|class| all_sizes[class]));
        let described = match (sizes.iter().min(), sizes.iter().max()) {
            (Some(least), Some(most)) if sizes.len() > MOST_LISTED_SIZES && least < most => {
                format!("{least} to {most}")
            }
            _ => listed(&sizes),
        };
        let found = format!("{} classes, of {described} samples", sizes.len());
        match self.choice.verdict {
            Verdict::Clear => format!("The samples fall into {found}."),
            _ => format!(
                "The samples may fall into {found}, but the verdict is borderline: {doubts}."
            ),
        }
    }

    fn doubt(&self, doubt: Doubt) -> String {
        let samples = counted(self.space.typical, "sample");
        match doubt {
            Doubt::Untestable => {
                "the samples are too few, or too much alike, to be tested for classes".to_owned()
            }
            Doubt::OnePopulation if self.space.typical < FEW_SAMPLES => format!(
                "the samples could be one population, though with {samples} only a very plain \
                 split can be told from chance"
            ),
            Doubt::OnePopulation => {
                "the samples are spread as one population could be, so any classes may be chance"
                    .to_owned()
            }
            Doubt::SmallClasses => {
                "no rank that was tried gives two classes or more, each of at least two samples"
                    .to_owned()
            }
            Doubt::FewSamples => format!("{samples} are too few to be sure"),
            Doubt::CloseCall => "groups this tight could still be chance".to_owned(),
            Doubt::Unstable if self.study.is_voted() => {
                "another choice of genes would put many samples in other classes".to_owned()
            }
            Doubt::Unstable => "many runs end in other classes than the best one".to_owned(),
            Doubt::WeakSplit => "fewer classes would do about as well".to_owned(),
            Doubt::MoreClasses => {
                "there seem to be more classes than the highest rank tried".to_owned()
            }
            Doubt::NoGap => {
                "the classes shade into one another with no gap, as a gradient would".to_owned()
            }
        }
    }

    fn warn_of_range(&self, output: &mut Output) {
        let (lowest, highest) = self.study.range();
        let is_one_population = self.choice.doubts.contains(&Doubt::OnePopulation);
        let Some(test) = self.test.as_ref().filter(|_| lowest < highest && !is_one_population)
        else {
            return;
        };
        let recommended = self.choice.recommended;
        if calls_for_more(test, &self.candidates) {
            output.warn(
                "The samples may hold more classes than the highest rank tried; raise \
                         `rankMax` to look further.",
            );
        }
        if lowest > 2 && recommended.is_none_or(|rank| rank == lowest) {
            output.warn(
                "The samples may hold fewer classes than the lowest rank tried; lower \
                         `rankMin` to look further.",
            );
        }
    }
}
