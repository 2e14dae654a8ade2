//! `methods.txt` says what was done, and nothing else.

use crate::support::data::table;
use crate::support::{Run, assert_mentions};

fn counts() -> String {
    table(60, 12, |i, j| (20 + (i * 7 + j * 13) % 11 + 90 * usize::from(i % 2 == j % 2)) as f64)
}

#[test]
fn methods_name_the_method_version_and_seed_and_every_citation_has_its_reference() {
    for arguments in
        ["sample-classification", "standard-nmf --rank 2 --cpm", "biclustering --rank 2"]
    {
        let run = Run::done(&counts(), &format!("{arguments} --seed 77"));
        let methods = run.text("methods.txt");
        let (paragraph, references) = methods.split_once("\nReferences\n").unwrap();
        assert_mentions(paragraph, &["(NMF)", env!("CARGO_PKG_VERSION"), "seed 77"]);
        let is_year = |word: &&str| word.len() == 4 && ["19", "20"].contains(&&word[..2]);
        let cited = paragraph.split(')').filter_map(|part| part.rsplit(' ').next()).filter(is_year);
        for year in cited {
            assert_mentions(references, &[&format!("({year})")]);
        }
        assert_mentions(&run.text("report.html"), &["matrix factorisation (NMF)"]);
    }
}

#[test]
fn what_played_no_part_is_left_out() {
    let plain = Run::done(&counts(), "standard-nmf --rank 2");
    for idle in ["penalt", "theta", "cross-validation", "survival"] {
        assert!(!plain.text("methods.txt").contains(idle), "{idle}");
    }
    assert!(!plain.text("report.html").contains(">smoothing<"));
    let smooth = Run::done(&counts(), "standard-nmf --rank 2 --algorithm nsnmf --smoothing 0.3");
    assert_mentions(&smooth.text("methods.txt"), &["theta 0.3", "Pascual-Montano A"]);
    assert_mentions(&smooth.text("report.html"), &[">smoothing<"]);
}
