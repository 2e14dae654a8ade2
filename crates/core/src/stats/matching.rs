//! Groupings of samples: their members, and the same numbers for two, as far as they agree.

/// Gives `groups`, renumbered by [`group_numbers`].
pub fn match_groups(groups: &[usize], reference: &[usize], count: usize) -> Vec<usize> {
    let numbers = group_numbers(groups, reference, count);
    groups.iter().map(|&group| numbers[group]).collect()
}

/// Gives for each group, the group of `reference` that it overlaps most and that is still free.
/// Both are numbered below `count`. The largest overlaps are paired first.
pub fn group_numbers(groups: &[usize], reference: &[usize], count: usize) -> Vec<usize> {
    let mut overlaps = vec![0usize; count * count];
    groups.iter().zip(reference).for_each(|(group, other)| overlaps[group * count + other] += 1);
    let mut pairs: Vec<usize> = (0..count * count).collect();
    pairs.sort_by_key(|&pair| std::cmp::Reverse(overlaps[pair]));
    let mut numbers = vec![None; count];
    let mut taken = vec![false; count];
    for (group, other) in pairs.into_iter().map(|pair| (pair / count, pair % count)) {
        if numbers[group].is_none() && !taken[other] {
            numbers[group] = Some(other);
            taken[other] = true;
        }
    }
    numbers.into_iter().map(|number| number.expect("every group is paired")).collect()
}

/// Gives the samples of each group, given each sample's group from 0.
pub fn members_of(groups: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); groups.iter().max().map_or(0, |last| last + 1)];
    for (sample, &group) in groups.iter().enumerate() {
        members[group].push(sample);
    }
    members
}

#[cfg(test)]
mod tests {
    #[test]
    fn split_group_keeps_the_number_for_its_larger_part() {
        let matched = super::match_groups(&[0, 1, 1, 2, 2], &[2, 2, 2, 0, 0], 3);
        assert_eq!(matched, [1, 2, 2, 0, 0]);
    }
}
