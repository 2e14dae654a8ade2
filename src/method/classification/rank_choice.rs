//! Which rank to recommend: the largest that is stable, among those that noise cannot explain.

pub const LEAST_DISPERSION: f64 = 0.85;
pub const DISPERSION_TIE: f64 = 0.01;

#[derive(Clone, Copy)]
pub enum RankVerdict {
    NothingAboveNoise,
    /// No rank that the data supports has consensus scores.
    Unscored,
    Unstable {
        highest: f64,
    },
    Stable {
        rank: usize,
        dispersion: f64,
        highest: f64,
    },
}

/// `dispersions` has the rising ranks that have one. k classes need k - 1 directions above noise
/// to lie apart in.
pub fn choose_rank(dispersions: &[(usize, f64)], above_noise: usize) -> RankVerdict {
    if above_noise == 0 {
        return RankVerdict::NothingAboveNoise;
    }
    let supported = || dispersions.iter().copied().filter(|&(rank, _)| rank <= above_noise + 1);
    let Some(highest) = supported().map(|(_, dispersion)| dispersion).reduce(f64::max) else {
        return RankVerdict::Unscored;
    };
    if highest < LEAST_DISPERSION {
        return RankVerdict::Unstable { highest };
    }
    let tied = supported().rfind(|&(_, dispersion)| dispersion >= highest - DISPERSION_TIE);
    let (rank, dispersion) = tied.expect("the highest itself");
    RankVerdict::Stable { rank, dispersion, highest }
}

impl RankVerdict {
    pub fn rank(self) -> Option<usize> {
        if let Self::Stable { rank, .. } = self { Some(rank) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_tie_goes_to_the_larger_rank() {
        assert_eq!(choose_rank(&[(2, 1.0), (3, 0.995), (4, 0.98)], 4).rank(), Some(3));
    }

    #[test]
    fn stable_rank_that_noise_explains_is_passed_over() {
        let dispersions = [(2, 0.9), (3, 1.0), (4, 1.0)];
        let chosen = [0, 1, 2].map(|count| choose_rank(&dispersions, count).rank());
        assert_eq!(chosen, [None, Some(2), Some(3)]);
    }

    #[test]
    fn unstable_ranks_give_none() {
        assert_eq!(choose_rank(&[(2, 0.84), (3, 0.6)], 3).rank(), None);
    }
}
