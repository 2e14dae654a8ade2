//! The genes that are higher in one class than in any other.
//!
//! A gene's contrast is how far its highest class's mean lies above the next class's, in standard
//! deviations within the classes. So a gene that parts a class well leads, however small its values.
//! The difference is never more than in the user's own values, or bringing the samples to one level would make a
//! marker of a flat gene.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::class_sums::Sums;
use super::rank_choice::LEAST_CLASS;
use crate::error::Result;
use crate::matrix::{Entry, StoredMatrix};
use crate::method::preparation::{Intensities, ValueScale};
use crate::stats::{benjamini_hochberg, median};

/// Cohen (1988) calls this a large difference. With hundreds of samples far smaller ones are sure.
pub const LEAST_CONTRAST: f64 = 0.8;
/// This is the conventional rate, so that a list of markers means what readers expect.
pub const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// A gene's variance is pooled with the median gene's, which counts as this many samples. Otherwise
/// a gene that is flat by chance in a few samples would lead (Smyth 2004).
const PRIOR_SAMPLES: f64 = 4.0;

pub struct ClassMarkers {
    /// None for a gene that is not highest in any one class.
    pub contrasts: Vec<Option<Contrast>>,
    /// For each class, the genes that are highest in it: the markers first, by falling contrast.
    pub ordered: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub struct Contrast {
    pub class: usize,
    pub size: f64,
    pub is_marker: bool,
    /// The mean of the user's own values, in the class and in the other samples.
    pub given_means: [f64; 2],
}

/// The user's own values, in which a marker has to be higher as well.
pub struct Given<'a> {
    pub values: &'a StoredMatrix,
    /// None where the values were fitted as they are.
    pub data: Option<&'a Intensities>,
    /// Counts are compared at one depth, since a deeper sample is higher in every gene.
    pub size_factors: Option<&'a [f64]>,
}

impl Given<'_> {
    fn read(&self, entry: &Entry) -> f32 {
        if self.data.is_some_and(|data| data.reading.is_wild(entry.value)) {
            return f32::NAN;
        }
        let size_factor = self.size_factors.map_or(1.0, |factors| factors[entry.column as usize]);
        if size_factor > 0.0 { entry.value / size_factor as f32 } else { 0.0 }
    }

    /// How far the first of two means lies above the second, on the scale of the prepared values.
    fn rise(&self, [inside, outside]: [f64; 2]) -> f64 {
        match self.data {
            None if inside > outside => f64::INFINITY,
            None => 0.0,
            Some(data) if data.reading.are_cycles => outside - inside,
            Some(data) if data.reading.scale == ValueScale::Log2 => inside - outside,
            Some(data) => ((inside.max(0.0) + data.faint) / (outside.max(0.0) + data.faint)).log2(),
        }
    }
}

/// A gene's highest class against the next.
struct Lead {
    class: usize,
    difference: f64,
    deviance: f64,
    freedom: f64,
    /// n m / (n + m), for two classes of n and m samples.
    samples: f64,
}

impl ClassMarkers {
    pub fn of(
        prepared: &StoredMatrix,
        given: &Given,
        clusters: &[Option<usize>],
        rank: usize,
    ) -> Result<Self> {
        let is_class = |class: usize| {
            clusters.iter().filter(|&&cluster| cluster == Some(class)).count() >= LEAST_CLASS
        };
        let classes = Vec::from_iter((0..rank).filter(|&class| is_class(class)));
        let mut leads = Vec::new();
        Sums::scan(
            prepared,
            clusters,
            rank,
            |entry| entry.value,
            |_, sums| leads.push(Lead::of(sums, &classes)),
        )?;
        let mut variances = Vec::from_iter(
            leads.iter().flatten().map(|lead| lead.deviance / lead.freedom.max(1.0)),
        );
        let prior = if variances.is_empty() { 0.0 } else { median(&mut variances) };

        let size_of = |lead: &Lead, rise: f64| {
            let variance = (lead.deviance + PRIOR_SAMPLES * prior) / (lead.freedom + PRIOR_SAMPLES);
            // Made-up data may have no noise at all.
            lead.difference.min(rise) / variance.sqrt().max(1e-3 * lead.difference)
        };
        let (mut contrasts, mut p) = (Vec::new(), Vec::new());
        Sums::scan(
            given.values,
            clusters,
            rank,
            |entry| given.read(entry),
            |gene, sums| {
                contrasts.push(leads[gene].as_ref().and_then(|lead| {
                    let others =
                        (0..rank).filter(|&other| other != lead.class).map(|other| &sums[other]);
                    let given_means = [sums[lead.class].mean(), Sums::total(others).mean()];
                    let size =
                        size_of(lead, Some(given.rise(given_means)).filter(|&rise| rise > 0.0)?);
                    let law = StudentsT::new(0.0, 1.0, lead.freedom + PRIOR_SAMPLES)
                        .expect("a positive freedom");
                    p.push(2.0 * law.sf(size * lead.samples.sqrt()));
                    Some(Contrast { class: lead.class, size, is_marker: false, given_means })
                }));
            },
        )?;
        for (contrast, q) in contrasts.iter_mut().flatten().zip(benjamini_hochberg(&p)) {
            contrast.is_marker = contrast.size >= LEAST_CONTRAST && q <= FALSE_DISCOVERY_RATE;
        }

        let mut all = Vec::from_iter(
            contrasts.iter().enumerate().filter_map(|(gene, contrast)| Some((gene, (*contrast)?))),
        );
        all.sort_by(|(_, a), (_, b)| b.is_marker.cmp(&a.is_marker).then(b.size.total_cmp(&a.size)));
        let mut ordered = vec![Vec::new(); rank];
        all.into_iter().for_each(|(gene, contrast)| ordered[contrast.class].push(gene));
        Ok(Self { contrasts, ordered })
    }

    pub fn of_class(&self, class: usize) -> Vec<usize> {
        let is_marker =
            |&gene: &usize| self.contrasts[gene].is_some_and(|contrast| contrast.is_marker);
        self.ordered[class].iter().copied().take_while(is_marker).collect()
    }
}

impl Lead {
    /// None where the gene is missing in a whole class, or where two classes tie.
    fn of(sums: &[Sums], classes: &[usize]) -> Option<Self> {
        if classes.len() < 2 || classes.iter().any(|&class| sums[class].count == 0.0) {
            return None;
        }
        let mut by_mean = classes.to_vec();
        by_mean.sort_by(|&a, &b| sums[b].mean().total_cmp(&sums[a].mean()));
        let (first, second) = (sums[by_mean[0]], sums[by_mean[1]]);
        let lead = Self {
            class: by_mean[0],
            difference: first.mean() - second.mean(),
            deviance: classes.iter().map(|&class| sums[class].deviance()).sum(),
            freedom: classes.iter().map(|&class| sums[class].count - 1.0).sum(),
            samples: first.count * second.count / (first.count + second.count),
        };
        (lead.difference > 0.0).then_some(lead)
    }
}
