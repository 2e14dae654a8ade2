//! How the field's tools spell the kinds of mutation.

use std::collections::BTreeSet;

use crate::format::Substitution;

/// A name with one of these is a channel as SigProfiler spells it, of any kind of mutation.
const MARKS: [&str; 6] = [">", ":Del:", ":Ins:", ":homdel:", ":LOH:", ":het:"];
/// These stand before or after a substitution, and say on which strand it lies.
const STRANDS: &str = "T U N B Q TRANSCRIBED UNTRANSCRIBED LEADING LAGGING LEFT RIGHT";

/// An indel as its table numbers it.
struct Indel {
    is_deletion: bool,
    length: u8,
    /// This is the base, or R in a repeat, or M at a microhomology.
    place: char,
    /// It counts the repeats, or the bases of the microhomology.
    count: u8,
}

pub fn is_channel(name: &str) -> bool {
    MARKS.iter().any(|mark| name.contains(mark))
        || substitution(name).is_some()
        || doublet(name).is_some()
        || Indel::of(name).is_some()
}

/// Gives the names as SigProfiler spells them, if all are doublets or all indels, and else as they are.
pub fn join_keys(names: &[String]) -> Vec<String> {
    let doublets = names.iter().map(|name| doublet(name)).collect::<Option<_>>();
    doublets.or_else(|| indels(names)).unwrap_or_else(|| names.to_vec())
}

/// Gives the one of the 96 substitutions that a channel with a strand or a wider context falls into.
pub fn coarser(name: &str) -> Option<Substitution> {
    let mut words = words_of(name);
    let is_strand = |word: &String| STRANDS.split(' ').any(|strand| strand == word);
    if words.last().is_some_and(|word| word.len() > 1 && is_strand(word)) {
        words.pop();
    } else if words.first().is_some_and(is_strand)
        && (words.len() == 5 || words.len() == 4 && words[3].len() > 1)
    {
        words.remove(0);
    }
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let narrowed = match words[..] {
        [before, old, new, after] => {
            format!("{}[{old}>{new}]{}", before.chars().last()?, after.chars().next()?)
        }
        [old, new, context] if context.len() % 2 == 1 => {
            let middle = context.len() / 2;
            format!("{old}>{new} {}", context.get(middle.checked_sub(1)?..=middle + 1)?)
        }
        _ => return None,
    };
    substitution(&narrowed)
}

fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_ascii_uppercase).collect()
}

fn doublet(name: &str) -> Option<String> {
    let words = words_of(name);
    let bases = words.concat();
    let is_doublet = bases.len() == 4
        && words.iter().all(|word| word.len() % 2 == 0)
        && bases.bytes().all(|base| b"ACGT".contains(&base));
    is_doublet.then(|| format!("{}>{}", &bases[..2], &bases[2..]))
}

/// SigProfiler and PCAWG count a deletion's repeats from 0, and MutationalPatterns and MuSiCal from 1.
/// A table that has neither 0 nor 6 could be either.
fn indels(names: &[String]) -> Option<Vec<String>> {
    let all: Vec<Indel> = names.iter().map(|name| Indel::of(name)).collect::<Option<_>>()?;
    let is_shifted = |indel: &Indel| indel.is_deletion && indel.place != 'M';
    let has = |count: u8| all.iter().any(|indel| is_shifted(indel) && indel.count == count);
    let first = [(0, 0), (6, 1)].into_iter().find(|&(end, _)| has(end))?.1;
    let key = |indel: &Indel| {
        let change = if indel.is_deletion { "Del" } else { "Ins" };
        let count = if is_shifted(indel) { indel.count - first } else { indel.count };
        format!("{}:{change}:{}:{count}", indel.length, indel.place)
    };
    Some(all.iter().map(key).collect())
}

impl Indel {
    fn of(name: &str) -> Option<Self> {
        let words = words_of(name);
        let (change, length, place, count) = match Vec::from_iter(words.iter().map(String::as_str))
            [..]
        {
            [change @ ("DEL" | "INS"), place, length, count]
            | [length, change @ ("DEL" | "INS"), place, count] => (change, length, place, count),
            [base @ ("C" | "T"), change, count] => (change, "1", base, count),
            [length, change, count] | [length, "BP", change, count] => (change, length, "R", count),
            [length, change, "WITH", "MICROHOMOLOGY", count]
            | [length, "BP", change, "WITH", "MICROHOMOLOGY", count] => {
                (change, length, "M", count)
            }
            _ => return None,
        };
        let is_deletion = ["DEL", "DELETION"].contains(&change);
        let is_known = (is_deletion || ["INS", "INSERTION"].contains(&change))
            && ["C", "T", "R", "REPEATS", "M", "MH"].contains(&place);
        is_known.then_some(Self {
            is_deletion,
            length: length.trim_end_matches("BP").parse().ok()?,
            place: place.chars().next()?,
            count: count.parse().ok()?,
        })
    }
}

/// Gives None unless all the names are substitutions, and all different.
pub fn substitutions(names: &[String]) -> Option<Vec<Substitution>> {
    let all: Vec<_> = names.iter().map(|name| substitution(name)).collect::<Option<_>>()?;
    (BTreeSet::from_iter(&all).len() == all.len()).then_some(all)
}

/// The lengths of the name's groups of letters tell how it was spelled.
pub fn substitution(name: &str) -> Option<Substitution> {
    let name = name.trim().to_ascii_uppercase();
    let groups = words_of(&name);
    let lengths = Vec::from_iter(groups.iter().map(String::len));
    let letters = groups.concat().into_bytes();
    // The places of the base before, the old one, the new one, and the base after.
    let places = match lengths[..] {
        [1, 1, 1, 1] if name.get(1..2) == Some(">") => [2, 0, 1, 3],
        [1, 1, 1, 1] => [0, 1, 2, 3],
        [2, 1, 1] => [2, 0, 1, 3],
        [3, 1] | [4] => [0, 1, 3, 2],
        [1, 1, 3] | [2, 3] if letters[0] == letters[3] => [2, 0, 1, 4],
        [3, 1, 1] | [3, 2] if letters[1] == letters[3] => [0, 1, 4, 2],
        [3, 3] if [letters[0], letters[2]] == [letters[3], letters[5]] => [0, 1, 4, 2],
        _ => return None,
    };
    let [before, old, new, after] = places.map(|at| letters[at]);
    Substitution::of([before, old, after], new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_name_the_same_channel() {
        let spellings = "A[C>T]G|a(c>t)g|A.C.T.G|ACG>ATG|C>T ACG|C>T_ACG|ACG_C>T|CT A.G|C>T A.G|ACG>T|ACGT|C[G>A]T";
        for spelling in spellings.split('|') {
            assert_eq!(substitution(spelling).unwrap().to_string(), "A[C>T]G", "{spelling}");
        }
        for other in ["AC>CA", "1:Del:C:0", "T:A[C>T]G", "TP53", "A[C>C]G", "ÉÉ", ""] {
            assert_eq!(substitution(other), None, "{other}");
        }
    }

    #[test]
    fn indels_and_doublets_have_one_key_in_every_tools_spelling() {
        let keys = |names: &str| join_keys(&Vec::from_iter(names.split('|').map(str::to_owned)));
        let indels = "1:Del:C:0|1:Del:T:5|1:Ins:T:0|5:Del:R:1|2:Ins:R:5|5:Del:M:5";
        for spelled in [
            "DEL C 1 0|DEL T 1 5+|INS T 1 0|DEL repeats 5+ 1|INS repeats 2 5+|DEL MH 5+ 5+",
            "DEL.C.1.1|DEL.T.1.6+|INS.T.1.0|DEL.repeats.5+.2|INS.repeats.2.5+|DEL.MH.5+.5+",
            "C_deletion_1|T_deletion_6+|T_insertion_0|5+bp_deletion_2|2bp_insertion_5+|5+bp_deletion_with_microhomology_5+",
            indels,
        ] {
            assert_eq!(keys(spelled).join("|"), indels, "{spelled}");
        }
        assert_eq!(keys("DEL.C.1.1|DEL.C.1.2"), ["DEL.C.1.1", "DEL.C.1.2"], "it may count from 0");
        assert_eq!(keys("ac_ca|AT CC|TTGG"), ["AC>CA", "AT>CC", "TT>GG"]);
    }

    #[test]
    fn strands_and_wider_contexts_fall_into_the_96() {
        let spellings =
            "T:A[C>T]G|N:A[C>T]G|U C>T ACG|GA[C>T]GA|B:GA[C>T]GA|C>T GACGA|A[C>T]G-untranscribed";
        for spelling in spellings.split('|') {
            assert_eq!(coarser(spelling).unwrap().to_string(), "A[C>T]G", "{spelling}");
        }
        assert_eq!(coarser("1:Del:C:0"), None);
    }
}
