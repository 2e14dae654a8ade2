//! PSMF and its hard baseline.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::enrichment::tenths;
use crate::support::data::{normal, right, table};
use crate::support::server::Server;
use crate::support::{Run, Table, assert_mentions};

/// A gene's last digit tells its primary factor, of ten. The first 100 also have the next factor.
fn planted() -> String {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let factors: Vec<f64> = (0..10 * 30).map(|_| normal(&mut random)).collect();
    table(300, 30, |i, j| {
        let second = if i < 100 { 0.6 * factors[(i + 1) % 10 * 30 + j] } else { 0.0 };
        1.5 * factors[i % 10 * 30 + j] + second + 0.3 * normal(&mut random)
    })
}

#[test]
fn factors_and_weights_rebuild_the_genes_alike_on_any_threads() {
    let matrix = planted() + "none" + &"\t0".repeat(30);
    let fit = |flags: &str| {
        Run::attempt_with(
            &[("m.tsv", &matrix), ("sets", &tenths(300))],
            &format!("psmf --factors 10 --gene-sets sets {flags}"),
        )
        .succeeded()
    };
    let (run, values) = (fit("--threads 1"), crate::support::Table::parse(&matrix).matrix());
    assert_eq!(run.tables(), fit("--threads 3").tables());
    assert_mentions(&run.warnings(), &["all 0: \"none\""]);
    assert!(run.table("free-energy.tsv").numbers("freeEnergy").is_sorted_by(|a, b| a >= b));
    let shares = run.table("enriched-share.tsv").numbers("enriched");
    assert_eq!(shares[..2], [10.0, 10.0]);

    for (run, parts) in [(run, 400..440), (fit("--method smf --max-factors-per-gene 2"), 600..601)]
    {
        let (assignments, factors, mut left) =
            (run.table("assignments.tsv"), run.table("factors.tsv").matrix(), values.clone());
        assert_eq!(assignments.header[..4], ["gene", "order", "factor", "weight"]);
        assert!(parts.contains(&assignments.rows.len()), "{}", assignments.rows.len());
        for row in &assignments.rows {
            let [gene, factor] =
                [&row[0][1..], &row[2]].map(|number| number.parse::<usize>().unwrap() - 1);
            left.set_row(
                gene,
                &(left.row(gene) - factors.row(factor) * row[3].parse::<f64>().unwrap()),
            );
        }
        assert!(left.norm() / 9000f64.sqrt() < 0.3);
        let primary: Vec<&str> = assignments
            .rows
            .iter()
            .filter(|row| row[1] == "1")
            .map(|row| row[2].as_str())
            .collect();
        assert_eq!(right(&primary, &Vec::from_iter((0..300).map(|gene| gene % 10))), 300);
    }
}

#[test]
fn logarithms_need_no_option_and_their_levels_hide_no_factor() {
    let changes = Table::parse(&planted()).matrix();
    let logs = table(changes.nrows(), 30, |i, j| changes[(i, j)] / 3.0 + 5.0 + (i % 7) as f64);
    let parts = |flags: &str| {
        Run::done(&logs, &format!("psmf --factors 10 {flags}")).table("assignments.tsv")
    };
    let primary: Vec<Vec<String>> =
        parts("").rows.into_iter().filter(|row| row[1] == "1").collect();
    let factors: Vec<&str> = primary.iter().map(|row| row[2].as_str()).collect();
    assert!(right(&factors, &Vec::from_iter((0..factors.len()).map(|i| i % 10))) >= 297);
    assert!((390..440).contains(&parts("").rows.len()));

    let options = |matrix: &str, flags: &str| {
        let summary = Run::done(matrix, &format!("psmf --max-iterations 3 {flags}")).summary();
        format!("{} {}", summary["options"]["factors"], summary["options"]["centre"])
    };
    assert_eq!(
        [options(&logs, ""), options(&logs, "--centre false"), options(&planted(), "")],
        ["20 true", "20 false", "20 false"]
    );
}

#[test]
fn impossible_fits_are_refused_with_the_allowed_range() {
    let matrix = table(5, 3, |i, j| i as f64 - j as f64);
    for (flags, words) in [
        ("--factors 6", "at most the 5 genes"),
        ("--factors 4 --max-factors-per-gene 3", "at most 2"),
        ("--factors 4 --prior 1,0", "2 positive numbers"),
        ("--factors 2 --log2", "\"s2\": -1 is negative"),
    ] {
        Run::attempt(&matrix, &format!("psmf {flags}")).assert_refused(&[words]);
    }
    Run::attempt(&matrix.replace("-2", "NA"), "psmf --factors 2")
        .assert_refused(&["\"s3\"", "missing"]);
}

#[test]
fn soap_gives_each_primary_cluster() {
    let results = Server::start().results(&planted(), "psmf", "factors=10 seed=1");
    assert_eq!(
        Vec::from_iter(results.all("group").iter().map(|group| group.get("geneCount"))),
        ["30"; 10]
    );
}
