//! The tables, the figure and the words on survival.

use super::Survival;
use crate::analysis::common::factor_tables::factor_names;
use crate::analysis::fact::Fact;
use crate::analysis::listing::GroupWord;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, shown, significant_digits};
use crate::error::{Result, counted, quoted};
use crate::matrix::Dense;
use crate::plot::{SurvivalCurves, borrowed};
use crate::stats::{Hazard, MOST_Q, benjamini_hochberg, kaplan_meier, median_time};

/// The factors that go with survival beyond chance, each with its hazard ratio.
type ClearFactors = Vec<(String, f64)>;

impl Survival {
    pub fn report_left_out(&self, output: &mut Output) -> Result<()> {
        let [unknown, further] = self.left_out.each_ref().map(|names| borrowed(names));
        output.set_aside("sample", &unknown, "no survival", |count, names| {
            format!("Survival is compared without {count} whose time or event is missing, or whose time is negative: {names}")
        })?;
        output.set_aside(
            "sample",
            &borrowed(&self.adjustment.lacking),
            "a missing covariate",
            |count, names| {
                format!("The hazard ratios leave out {count} for lack of a covariate: {names}")
            },
        )?;
        output.set_aside("sample", &further, "its patient has another", |count, names| {
            format!("In survival a patient counts once, by the first sample in name that is not called normal, which leaves out {count}: {names}")
        })
    }

    /// Writes all on an NMF's clusters and on its `h`, which is transposed.
    pub fn write_fit(
        &self,
        prefix: &str,
        clusters: &[Option<usize>],
        h: &Dense,
        output: &mut Output,
    ) -> Result<ClearFactors> {
        self.write_clusters(prefix, clusters, h.columns(), output)?;
        let names = factor_names(h.columns());
        let scores = Vec::from_iter((0..h.columns()).map(|a| Vec::from_iter(h.column(a))));
        let factors = names.iter().zip(&scores).map(|(name, scores)| (&**name, &**scores));
        self.write_factors(prefix, &Vec::from_iter(factors), output)
    }

    /// Writes `survival.tsv` and the curves, after `prefix`.
    fn write_clusters(
        &self,
        prefix: &str,
        clusters: &[Option<usize>],
        rank: usize,
        output: &mut Output,
    ) -> Result<()> {
        let groups = self.by_cluster(clusters, rank);
        let curves = Vec::from_iter(groups.iter().map(|group| kaplan_meier(group)));
        let (file, header) =
            (format!("{prefix}survival.tsv"), ["cluster", "samples", "events", "median"]);
        let GroupWord { one, many, title, .. } = output.group_word;
        let mut table = output.table(&file, header)?;
        let mut rows = Vec::new();
        for ((number, group), curve) in (1_usize..).zip(&groups).zip(&curves) {
            let (events, median) =
                (curve.iter().map(|step| step.events).sum::<usize>(), median_time(curve));
            table.row(&[&number, &group.len(), &events, &median])?;
            let median =
                median.map_or("not reached".to_owned(), |median| (median as f32).to_string());
            rows.push(shown(&[&number, &group.len(), &events, &median]));
        }
        table.finish()?;
        output.add_to_methods(format!(
            "The {many}' survival was estimated in {}, by one sample of each (Kaplan and Meier 1958), and compared by the log-rank test.",
            counted(self.followed.len(), "patient")
        ));
        output.report.subheading(&format!("Survival of the {many}"));
        let test = self
            .log_rank_p(clusters, rank)
            .map(|p| format!(": log-rank p = {}", significant_digits(p)));
        let figure = SurvivalCurves {
            title: &format!("Survival by {one}{}", test.unwrap_or_default()),
            time_title: &self.headings[0],
            curves: (1..)
                .zip(&curves)
                .map(|(number, curve)| (format!("{title} {number}"), &curve[..]))
                .collect(),
        };
        let [time, event] = self.headings.each_ref().map(|heading| quoted(heading));
        let caption = format!(
            "Kaplan-Meier curves, from the columns {time} and {event}. A tick marks a patient who \
             was followed until then without the event."
        );
        output.figure(&format!("{prefix}survival"), &figure.draw(), &caption)?;
        output.preview(&file, &[one, "samples", "events", "median"], rows);
        Ok(())
    }

    /// Writes `hazards.tsv`, after `prefix`. Each factor has its name, and a score for each sample.
    pub fn write_factors(
        &self,
        prefix: &str,
        factors: &[(&str, &[f32])],
        output: &mut Output,
    ) -> Result<ClearFactors> {
        let hazards = Vec::from_iter(factors.iter().map(|(_, scores)| self.hazard(scores)));
        let ps = Vec::from_iter(
            hazards.iter().map(|hazard| hazard.as_ref().map_or(1.0, |hazard| hazard.p)),
        );
        let file = format!("{prefix}hazards.tsv");
        let mut table = output.table(&file, ["factor", "hazardRatio", "low", "high", "p", "q"])?;
        let (mut rows, mut clear) = (Vec::new(), Vec::new());
        for (((name, _), hazard), q) in factors.iter().zip(hazards).zip(benjamini_hochberg(&ps)) {
            let Some(Hazard { ratio, interval: [low, high], p }) = hazard else {
                table.labelled_row(name, [None::<f64>; 5])?;
                continue;
            };
            table.labelled_row(name, [ratio, low, high, p, q])?;
            if q <= MOST_Q {
                clear.push((name.to_string(), ratio));
            }
            let (ratio, interval) = (format!("{ratio:.2}"), format!("{low:.2} to {high:.2}"));
            rows.push(shown(&[
                &output.group_word.of_factor(name),
                &ratio,
                &interval,
                &significant_digits(p),
                &significant_digits(q),
            ]));
        }
        table.finish()?;
        let (adjusted, factor) = (self.adjusted_for(), output.group_word.factor);
        let patients = &self.adjustment.followed;
        output.add_to_methods(format!(
            "The hazard ratio for one standard deviation of each {factor}'s score came from a proportional hazards model \
             (Cox 1972) of {}{adjusted}, with Efron's handling of ties.",
            counted(patients.len(), "patient")
        ));
        output.report.subheading("Hazard ratios");
        output.report.paragraph(&format!(
            "The samples' score for each {factor} has a Cox model of its own{adjusted}, on {} with {}. A hazard ratio above 1 \
             means that the event comes sooner with one standard deviation more of that score.",
            counted(patients.len(), "sample"),
            counted(patients.iter().filter(|(_, patient)| patient.has_event).count(), "event")
        ));
        output.preview(&file, &[factor, "hazard ratio", "95% interval", "p", "q"], rows);
        Ok(clear)
    }

    /// Gives a sentence for the answer, and notes its facts.
    pub fn describe_factors(&self, clear: &ClearFactors, output: &mut Output) -> String {
        let adjusted = self.adjusted_for();
        let word = output.group_word;
        if clear.is_empty() {
            let factor = word.factor;
            return format!(" No {factor}'s score goes with survival beyond chance{adjusted}.");
        }
        output
            .facts
            .extend(clear.iter().map(|(name, ratio)| Fact::number("hazardRatio", *ratio).of(name)));
        let each = clear
            .iter()
            .map(|(name, ratio)| format!("{} (hazard ratio {ratio:.2})", word.of_factor(name)));
        let comma = if adjusted.is_empty() { "" } else { "," };
        format!(
            " Survival{adjusted}{comma} goes with the score for {}. Each ratio is for one standard deviation more of that score.",
            listed(each)
        )
    }

    fn adjusted_for(&self) -> String {
        match &self.adjustment.headings[..] {
            [] => String::new(),
            headings => {
                format!(", adjusted for {}", listed(headings.iter().map(|heading| quoted(heading))))
            }
        }
    }

    /// Gives a sentence for the answer. `ranks` counts those at which the clusters were compared.
    pub fn describe_clusters(
        &self,
        clusters: &[Option<usize>],
        rank: usize,
        ranks: usize,
        output: &mut Output,
    ) -> String {
        let Some(p) = self.log_rank_p(clusters, rank) else { return String::new() };
        output.facts.push(Fact::number("logRankP", p));
        let verb = if p <= MOST_Q { "differs" } else { "does not clearly differ" };
        let caution = match ranks {
            1 => String::new(),
            _ => format!(
                " It was compared at {ranks} ranks; if you choose one by its p, multiply that by {ranks}."
            ),
        };
        let p = significant_digits(p);
        let many = output.group_word.many;
        format!(" Survival {verb} between the {rank} {many} (log-rank p = {p}).{caution}")
    }
}
