//! The group that the others are compared with.

use crate::error::{Error, Result, quoted, some_of};

const CONTROL_WORDS: &str = "baseline control controls ctl ctrl dmso healthy mock normal placebo \
                             scramble scrambled sham shctrl sictrl uninfected untreated untrt \
                             vehicle wildtype wt";

/// The one group that is named most like a control, or else the first.
pub fn usual_control(groups: &[String]) -> usize {
    let is_control_word =
        |word: &str| CONTROL_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let control_words = |name: &String| {
        let words: Vec<&str> = name.split(|letter: char| !letter.is_alphabetic()).collect();
        let count = words.iter().filter(|word| is_control_word(word)).count();
        count.max(is_control_word(&words.concat()).into())
    };
    let most = groups.iter().map(control_words).max();
    match Vec::from_iter((0..groups.len()).filter(|&at| Some(control_words(&groups[at])) == most))[..]
    {
        [only] => only,
        _ => 0,
    }
}

pub fn find_control(name: &str, groups: &[String]) -> Result<usize> {
    let exact = groups.iter().position(|group| group == name);
    let in_any_case = groups.iter().position(|group| group.eq_ignore_ascii_case(name));
    exact.or(in_any_case).ok_or_else(|| {
        let message =
            format!("`control` is {}; it must be one of {}", quoted(name), some_of(groups));
        Error::bad_option("control", message)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_is_the_one_group_named_like_one() {
        let control =
            |names: &str| super::usual_control(&Vec::from_iter(names.split(',').map(String::from)));
        let second = [
            "KO,WT",
            "treated,Untreated",
            "mutant,wild-type",
            "abnormal,Normal_2",
            "a,ctrl1,b",
            "WT_treated,WT_untreated",
        ];
        assert_eq!(second.map(control), [1; 6]);
        assert_eq!(["a,b", "KO,WT male,WT female"].map(control), [0; 2]);
    }
}
