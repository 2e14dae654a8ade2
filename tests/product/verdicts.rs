//! Sample Classification as a new user meets it: any scale, a verdict, nested classes and batches.

use std::fs;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Poisson};
use serde_json::json;

use crate::support::data::{classes, golub, normal, planted, right, table};
use crate::support::{Run, Table, assert_mentions, in_repository};

const QUICK: &str = "sample-classification --runs 10";

fn text_of(values: &DMatrix<f64>) -> String {
    table(values.nrows(), values.ncols(), |i, j| values[(i, j)] as f32)
}

fn answer(run: &Run) -> String {
    run.summary()["answer"].as_str().unwrap().to_owned()
}

/// Logarithms of 600 genes, to which `effect(gene, sample)` is added.
fn logs(samples: usize, effect: impl Fn(usize, usize) -> f64) -> DMatrix<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let levels: Vec<f64> = (0..600).map(|_| 7.0 + normal(&mut random)).collect();
    DMatrix::from_fn(600, samples, |i, j| levels[i] + effect(i, j) + 0.4 * normal(&mut random))
}

fn raised(is_raised: bool, size: f64) -> f64 {
    if is_raised { size } else { 0.0 }
}

#[test]
fn example_keeps_its_classes_as_logarithms_with_a_wild_cell_and_by_any_seed() {
    let values = Table::parse(&golub()).matrix();
    let plain = Run::done(&text_of(&values), "sample-classification");
    let known = fs::read_to_string(in_repository("examples/golub-classes.tsv")).unwrap();
    let known = Table::parse(&known);
    let subtypes = known.column("class");
    let clusters = |run: &Run, rank: usize| run.table(&format!("k{rank}/clusters.tsv"));
    assert!(right(&clusters(&plain, 3).column("cluster"), &subtypes) >= 37);
    let summary = plain.summary();
    let found =
        ["verdict", "recommendedRank", "supportedRanks", "warnings"].map(|name| &summary[name]);
    assert_eq!(json!(found), json!(["clear", 3, [3], []]));
    assert_mentions(&plain.stderr, &["look like intensities"]);

    let with_cell = |mut values: DMatrix<f64>, value| {
        values[(100, 5)] = value;
        values
    };
    let logs = values.map(f64::log2);
    for (seed, (values, words)) in (2..).zip([
        (logs.clone(), "look like logarithms"),
        (with_cell(values.clone(), 99_999_999.0), "about 1e8 of gene \"g101\" in sample \"s6\""),
        (with_cell(values, 1e30), "far beyond all the others"),
        (with_cell(logs, -999.0), "-999 of gene \"g101\""),
    ]) {
        let run = Run::done(
            &text_of(&values),
            &format!("sample-classification --rank-max 4 --seed {seed}"),
        );
        assert_mentions(&run.stderr, &[words]);
        assert_eq!(answer(&run), answer(&plain));
        assert_eq!(clusters(&run, 3).column("cluster"), clusters(&plain, 3).column("cluster"));
    }
}

#[test]
fn one_population_with_the_covariance_of_real_genes_is_never_clear() {
    let real = Table::parse(&golub()).matrix().rows(0, 1500).map(f64::log2);
    let means = real.column_mean();
    let deviations = real.map_with_location(|i, _, x| (x - means[i]) / 37f64.sqrt());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut verdicts = Vec::new();
    for number in 0..12 {
        let draws = &deviations * DMatrix::from_fn(38, 30, |_, _| normal(&mut random));
        let values = draws.map_with_location(|i, _, x| match number % 3 {
            0 => x + means[i],
            1 => (x + means[i]).exp2(),
            _ => Poisson::new((x + means[i] - 4.0).exp2()).unwrap().sample(&mut random),
        });
        let summary =
            Run::done(&text_of(&values), "sample-classification --runs 3 --rank-max 3").summary();
        assert_eq!(summary["options"]["input"], ["log2", "linear", "counts"][number % 3]);
        assert_eq!(summary["verdict"] == "none", summary["recommendedRank"].is_null());
        verdicts.push(summary["verdict"].as_str().unwrap().to_owned());
    }
    let count = |verdict: &str| verdicts.iter().filter(|found| *found == verdict).count();
    assert!(count("clear") == 0 && count("none") >= 9, "{verdicts:?}");
}

#[test]
fn borderline_answers_say_why() {
    let gradient = logs(80, |i, j| (i % 3) as f64 * j as f64 / 60.0);
    for (matrix, flags, why) in [
        (planted(300, &[3, 3], 1), "", "6 samples are too few"),
        (text_of(&gradient), "--rank-max 3", "no gap"),
        (planted(300, &[5; 4], 1), "--rank-max 3", "more classes than the highest rank"),
    ] {
        let run = Run::done(&matrix, &format!("{QUICK} {flags}"));
        assert_eq!(run.summary()["verdict"], "borderline");
        assert_mentions(&run.stdout, &["borderline", why]);
    }
}

#[test]
fn outlying_sample_is_named_and_is_no_class() {
    let values =
        logs(
            21,
            |i, j| if j == 20 { 4.0 * (i as f64).sin() } else { raised(i % 10 == j / 10, 2.0) },
        );
    let run = Run::done(&text_of(&values), QUICK);
    assert_eq!(run.summary()["supportedRanks"], json!([2]));
    assert_mentions(
        &run.stdout,
        &["fall into 2 classes", "Sample \"s21\" is unlike all the others"],
    );
    assert_eq!(run.table("left-out.tsv").column("name"), ["s21"]);
}

#[test]
fn nested_classes_are_all_named_and_keep_their_numbers() {
    let values = logs(24, |i, j| raised(i % 6 == j / 12, 2.5) + raised(i % 20 == 2 + j / 6, 2.0));
    let run = Run::done(&text_of(&values), QUICK);
    assert_eq!(run.summary()["options"]["rankMax"], 8);
    assert_eq!(run.summary()["supportedRanks"], json!([2, 4]));
    assert_mentions(&run.stdout, &["4 classes, of 6, 6, 6 and 6", "also supports 2 classes"]);
    assert_mentions(
        &run.summary()["reason"].to_string(),
        &["over rank 2, which has the highest score"],
    );
    let numbers = |rank: usize| run.table(&format!("k{rank}/clusters.tsv")).numbers("cluster");
    for rank in [2, 3] {
        let (lower, higher) = (numbers(rank), numbers(rank + 1));
        let kept_or_new = |(old, new): (&f64, &f64)| old == new || *new == (rank + 1) as f64;
        assert!(lower.iter().zip(&higher).all(kept_or_new), "{lower:?} {higher:?}");
    }
    for figure in ["rank-clusters", "k2/markers", "k2/samples", "k4/markers", "k4/samples"] {
        assert_mentions(&run.text("report.html"), &[&format!("{figure}.svg")]);
    }
}

#[test]
fn batch_that_outweighs_the_classes_is_named_and_can_be_taken_out() {
    let matrix =
        text_of(&logs(24, |i, j| raised(i % 3 == j / 12, 2.5) + raised(i % 20 == j % 2, 1.5)));
    let line =
        |j: usize| format!("s{},{},<{}>,{},file{j}\n", j + 1, j % 2, j / 12, 20 + j * 7 % 24);
    let sheet: String =
        ["id,class,Study,age,file\n".to_owned()].into_iter().chain((0..24).map(line)).collect();
    let attempt = |flags: &str| {
        let files = [("m.tsv", &*matrix), ("sheet.csv", &*sheet)];
        Run::attempt_with(&files, &format!("{QUICK} --rank-max 3 --classes sheet.csv {flags}"))
    };
    let run = attempt("").succeeded();
    assert_mentions(
        &run.stdout,
        &["column \"Study\" more closely than \"class\"", "--batch-column"],
    );
    let links = run.table("k2/sheet.tsv");
    assert_eq!(links.column("column"), ["class", "Study", "age"]);
    assert_eq!((links.numbers("adjustedRand")[1], links.numbers("p")[1]), (1.0, 0.001));
    assert_mentions(&run.text("k2/markers.svg"), &["Study", "&lt;1&gt;", "20 to 25"]);

    let run = attempt("--batch-column study").succeeded();
    assert_eq!(answer(&run), "The samples fall into 2 classes, of 12 and 12 samples.");
    assert_eq!(run.summary()["ranks"][0]["adjustedRand"], 1.0);
    attempt("--batch-column day").assert_refused(&["no column \"day\"", "\"Study\", \"age\""]);
    attempt("--batch-column file").assert_refused(&["a batch of its own, to \"s1\""]);
    attempt("--batch-column study --log2").assert_refused(&["automatic preparation"]);
    Run::attempt(&matrix, &format!("{QUICK} --batch-column study")).assert_refused(&["--classes"]);
}

#[test]
fn depth_makes_no_class_and_is_named_where_the_classes_follow_it() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut counts = |size: f64| {
        let values = logs(20, |i, j| raised(j < 10, 2.0) + raised(i % 10 == j / 10, size));
        let values = values.map_with_location(|i, _, x| (x - (i % 9) as f64).exp2());
        text_of(&values.map(|mean| Poisson::new(mean).unwrap().sample(&mut random)))
    };
    assert_mentions(
        &Run::done(&counts(2.0), QUICK).stdout,
        &["2 classes", "follow the samples' depth"],
    );
    assert_eq!(Run::done(&counts(0.0), QUICK).summary()["verdict"], "none");
}

#[test]
fn genes_that_are_on_or_off_make_clear_classes_as_counts_and_per_million() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let counts = DMatrix::from_fn(3000, 24, |i, j| {
        let level = match i {
            ..90 if i % 3 == j / 8 => 300.0,
            ..1800 => 0.5,
            _ => i as f64 / 10.0,
        };
        Poisson::new(level * (0.3 * normal(&mut random)).exp()).unwrap().sample(&mut random)
    });
    let per_million =
        counts.map_with_location(|i, j, x| 1e6 * x / counts.column(j).sum() / (1 + i % 7) as f64);
    for values in [&counts, &per_million, &per_million.map(|x| (x + 1.0).log2())] {
        let run = Run::done(&text_of(values), &format!("{QUICK} --rank-max 4"));
        assert_eq!(answer(&run), "The samples fall into 3 classes, of 8, 8 and 8 samples.");
    }
}

#[test]
fn sample_that_was_entered_twice_is_named_and_is_no_class() {
    let once = logs(20, |_, _| 0.0);
    let run = Run::done(&table(600, 21, |i, j| once[(i, j % 20)] as f32), QUICK);
    assert_eq!(run.summary()["verdict"], "none");
    assert_mentions(&run.warnings(), &["same values as an earlier one: \"s21\""]);
}

#[test]
fn values_that_may_be_threshold_cycles_are_refused_until_input_settles_it() {
    let expression = logs(12, |i, j| raised(i % 10 == j / 6, 2.0));
    let cycles = text_of(&expression.map(|log| 32.0 - log));
    Run::attempt(&cycles, QUICK).assert_refused(&["Ct values", "--input"]);
    // A failed sample, and wells that are coded as undetermined, do not hide them.
    let spoilt = expression.map_with_location(|i, j, log| match (j, (i + j) % 50) {
        (0, _) => 40.0,
        (_, 0) => 999.0,
        _ => 32.0 - log,
    });
    Run::attempt(&text_of(&spoilt), QUICK).assert_refused(&["Ct values"]);
    Run::attempt(&cycles, &format!("{QUICK} --input ct --prepare none"))
        .assert_refused(&["40 - Ct"]);
    let top_marker = |input: &str| {
        let run = Run::done(&cycles, &format!("{QUICK} --rank 2 --input {input}"));
        (run.table("k2/markers.tsv").column("gene")[0][1..].parse::<usize>().unwrap() - 1) % 10
    };
    // The first cluster has the first sample, in which every tenth gene is high.
    assert_eq!([top_marker("ct"), top_marker("log2")], [0, 1]);
}

#[test]
fn methylation_that_differs_all_over_is_a_class_as_fractions_and_as_percentages() {
    let betas = logs(24, |_, j| raised(j < 10, 1.0)).map(|log| 1.0 / (1.0 + (8.0 - log).exp2()));
    let percentages = betas.map_with_location(|i, _, beta| if i < 9 { 95.5 } else { 100.0 * beta });
    for values in [betas, percentages] {
        let run = Run::done(&text_of(&values), &format!("{QUICK} --rank 2"));
        assert_eq!(run.summary()["options"]["input"], "shares");
        assert_eq!(right(&run.table("k2/clusters.tsv").column("cluster"), &classes(&[10, 14])), 24);
    }
}

#[test]
fn z_scored_genes_give_their_classes_or_else_advice() {
    let run = |rise: f64| {
        let mut values = logs(20, |i, j| raised(i % 20 == j / 10, rise));
        for mut gene in values.row_iter_mut() {
            gene.add_scalar_mut(-gene.mean());
            gene /= gene.variance().sqrt();
        }
        Run::done(&text_of(&values), QUICK)
    };
    let clear = run(1.5);
    assert_eq!(clear.summary()["options"]["input"], "z-scores");
    assert_mentions(&clear.stdout, &["into 2 classes, of 10 and 10 samples"]);
    assert_mentions(&run(0.0).warnings(), &["before they were standardised"]);
}

#[test]
fn twentyfold_depth_makes_no_class_and_hides_none() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut run = |size: f64| {
        let means = logs(40, |i, j| raised(i % 20 == j / 20, size) - (i % 7) as f64);
        let means = means.map_with_location(|_, j, log| log.exp2() / [1.0, 20.0][j % 2]);
        Run::done(
            &text_of(&means.map(|mean| Poisson::new(mean).unwrap().sample(&mut random))),
            QUICK,
        )
    };
    assert_eq!(run(0.0).summary()["verdict"], "none");
    let run = run(2.0);
    assert_eq!(run.summary()["recommendedRank"], 2);
    assert_eq!(right(&run.table("k2/clusters.tsv").column("cluster"), &classes(&[20, 20])), 40);
}

#[test]
fn depth_makes_no_class_of_shares_or_of_estimated_counts() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let means = logs(40, |i, _| -((i % 7) as f64))
        .map_with_location(|_, j, log| log.exp2() / [4.0, 80.0][j % 2]);
    let counts = means.map(|mean| Poisson::new(mean).unwrap().sample(&mut random));
    let shares = counts.map_with_location(|_, j, count| count / counts.column(j).sum());
    let estimated =
        counts.map_with_location(|i, _, count| if i % 9 == 0 { 0.7 * count } else { count });
    for values in [shares.scale(1e6), shares, estimated] {
        assert_eq!(Run::done(&text_of(&values), QUICK).summary()["verdict"], "none");
    }
}

#[test]
fn markers_outlast_codes_and_samples_of_uneven_brightness() {
    let clean = logs(24, |i, j| raised(i % 10 == j / 12, 2.0));
    let coded = clean.map_with_location(|i, j, log| if (i + j) % 20 == 0 { -999.0 } else { log });
    let uneven = clean.map_with_location(|_, j, log| log + 2.0 * (j % 4) as f64);
    for values in [coded, uneven] {
        let run = Run::done(&text_of(&values), &format!("{QUICK} --rank 2"));
        let counts = run.table("k2/factors.tsv").numbers("markers");
        assert!(counts.iter().all(|count| (60.0..70.0).contains(count)), "{counts:?}");
    }
}

#[test]
fn filtered_counts_are_counts_and_a_gene_that_holds_most_reads_is_no_slip() {
    let values =
        logs(20, |i, j| 2.0 + raised(i % 20 == 1 + j / 10, 1.5)).map(|log| log.exp2().round());
    let haemoglobin =
        |j: usize| if j.is_multiple_of(2) { 2e4 } else { 2e4 * 1.5f64.powi(j as i32) }.round();
    let values =
        values.map_with_location(|i, j, count| if i == 0 { haemoglobin(j) } else { count });
    assert!(values.min() >= 10.0);
    let run = Run::done(&text_of(&values), QUICK);
    assert_eq!(run.summary()["options"]["input"], "counts");
    assert_eq!(right(&run.table("k2/clusters.tsv").column("cluster"), &classes(&[10, 10])), 20);
    assert!(!run.warnings().contains("slip"), "{}", run.warnings());
}

#[test]
fn range_goes_on_to_many_classes_unless_it_was_given() {
    let values = text_of(&logs(48, |i, j| raised(i % 24 == j / 4, 3.0)));
    let run = Run::done(&values, QUICK);
    assert_mentions(&run.stdout, &["fall into 12 classes"]);
    assert_eq!(right(&run.table("k12/clusters.tsv").column("cluster"), &classes(&[4; 12])), 48);
    assert_mentions(&Run::done(&values, &format!("{QUICK} --rank-max 8")).warnings(), &["rankMax"]);
}

#[test]
fn cluster_of_one_sample_is_named_and_the_other_classes_are_kept() {
    let values =
        logs(19, |i, j| raised(i % 10 == j / 6 % 3, 2.0) + raised(j == 18 && i % 200 == 5, 6.0));
    let run =
        Run::done(&text_of(&values.map(f64::exp2)), &format!("{QUICK} --rank 4 --prepare none"));
    assert_mentions(&run.stdout, &["into 3 classes, of 6, 6 and 6", "\"s19\" stands alone"]);
    assert_mentions(&run.summary()["reason"].to_string(), &["the only one that was tried"]);
}

#[test]
fn classes_of_sex_are_named_and_their_genes_can_be_dropped() {
    let values = logs(24, |i, j| {
        raised(i < 6 && (i == 0) == (j % 2 == 0), 9.0) + raised(i % 20 == 7 + j / 12, 1.0)
    });
    let mut matrix = text_of(&values);
    for (number, name) in
        (1..).zip(["Xist", "RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "ENSG00000183878.15"])
    {
        matrix = matrix.replace(&format!("\ng{number}\t"), &format!("\n{name}\t"));
    }
    let first = Run::done(&matrix, &format!("{QUICK} --rank 2"));
    assert_mentions(&first.stdout, &["the samples' sex", "genes-to-drop.txt", "--drop-genes"]);
    let list = first.text("genes-to-drop.txt");
    assert_eq!(list.lines().count(), 6);
    let files = [("m.tsv", &*matrix), ("list", &*list)];
    let second =
        Run::attempt_with(&files, &format!("{QUICK} --rank 2 --drop-genes list")).succeeded();
    assert_eq!(right(&second.table("k2/clusters.tsv").column("cluster"), &classes(&[12, 12])), 24);
}

#[test]
fn markers_are_higher_in_their_class_and_the_gene_that_parts_it_best_leads() {
    // The first gene is flat, but lies above the level of the second class's brighter samples.
    let values = logs(20, |i, j| raised(i % 10 == 2 + j / 10, 1.5) + raised(j >= 10, 1.0));
    let values = values.map_with_location(|i, j, log| match i {
        0 => 7.0 + 0.01 * (j as f64).sin(),
        1 => 5.0 + raised(j >= 10, 6.0),
        _ => log,
    });
    let run = Run::done(&text_of(&values), &format!("{QUICK} --rank 2"));
    let markers = run.table("k2/markers.tsv");
    let (genes, clusters) = (markers.column("gene"), markers.numbers("factor"));
    for (gene, cluster) in genes.iter().zip(&clusters) {
        let row = values.row(gene[1..].parse::<usize>().unwrap() - 1);
        let rise = row.columns(10, 10).mean() - row.columns(0, 10).mean();
        assert_eq!(rise > 0.0, *cluster == 2.0, "{gene}");
    }
    let first_of_second = clusters.iter().position(|&cluster| cluster == 2.0).unwrap();
    assert_eq!(genes[first_of_second], "g2");
    assert!(!genes.contains(&"g1"));
    assert_mentions(&run.text("report.html"), &[&genes[first_of_second..][..8].join(", ")]);
}

#[test]
fn projecting_the_samples_gives_back_their_clusters_at_every_rank() {
    let values = Table::parse(&golub()).matrix();
    let matrix =
        table(1500, 38, |i, j| if (i + 7 * j) % 23 == 0 { f64::NAN } else { values[(i, j)] });
    let fit = Run::done(&matrix, &format!("{QUICK} --rank-max 6"));
    for rank in 2..=6 {
        let basis = fit.path(&format!("k{rank}"));
        let placed = Run::done(&matrix, &format!("projection --basis {}", basis.display()));
        let clusters = fit.table(&format!("k{rank}/clusters.tsv"));
        assert_eq!(placed.table("clusters.tsv").column("cluster"), clusters.column("cluster"));
    }
}

#[test]
fn every_gene_gets_weights_and_may_be_a_marker() {
    let run = Run::done(&planted(4000, &[6, 6, 6], 1), &format!("{QUICK} --rank 3"));
    let w = run.table("k3/w.tsv").matrix();
    assert!(w.nrows() == 4000 && w.row_iter().all(|gene| gene.sum() > 0.0));
    let markers = run.table("k3/markers.tsv");
    let class_of = |gene: &str| (gene[1..].parse::<usize>().unwrap() - 1) % 10;
    let planted: Vec<usize> = markers.column("gene").into_iter().map(class_of).collect();
    let found = right(&markers.column("factor"), &planted);
    assert!(found >= 1150 && planted.len() < 1260, "{found} of {}", planted.len());
}

#[test]
fn projection_repeats_the_preparation_and_converts_another_scale() {
    let values = logs(18, |i, j| raised(i % 10 == j / 6, 2.0)).add_scalar(-7.0);
    let fit = Run::done(&text_of(&values), &format!("{QUICK} --rank 3"));
    let project = |values: &DMatrix<f64>| {
        Run::attempt(&text_of(values), &format!("projection --basis {}", fit.path("k3").display()))
    };
    let (found, h) =
        (project(&values).succeeded().table("h.tsv").matrix(), fit.table("k3/h.tsv").matrix());
    assert!((&found - &h).norm() < 0.01 * h.norm());
    // One sample alone, four times as bright, and without the last third of the genes.
    let brighter = project(&values.view((0, 7), (400, 1)).add_scalar(2.0)).succeeded();
    assert!((brighter.table("h.tsv").matrix() - h.column(7)).norm() < 0.15 * h.column(7).norm());
    let converted = project(&values.map(|x| (x + 9.0).exp2())).succeeded();
    assert_mentions(&converted.warnings(), &["fitted to logarithms"]);
    assert!((converted.table("h.tsv").matrix() - &h).norm() < 0.05 * h.norm());
}

#[test]
fn named_step_or_scale_overrides_the_automatic_choice() {
    let matrix = planted(300, &[5, 5], 1);
    let run = |flags: &str| Run::done(&matrix, &format!("{QUICK} --rank 2 {flags}"));
    let plain = run("--prepare none");
    let prepare = |flags: &str| run(flags).summary()["options"]["prepare"].clone();
    assert_eq!([prepare("--top-genes 100"), prepare("--log2")], ["auto", "none"]);
    assert_mentions(&run("--top-genes 100").stderr, &["Kept the 100 most variable of the 300"]);
    let fitted = plain.table("k2/w.tsv").matrix() * plain.table("k2/h.tsv").matrix();
    assert!((fitted.sum() / Table::parse(&matrix).matrix().sum() - 1.0).abs() < 1e-4);
    assert_mentions(&run("--input counts").stderr, &["were given as counts"]);
}

#[test]
fn scale_that_cannot_be_told_or_cannot_be_true_is_refused() {
    let centred = text_of(&logs(8, |_, _| -7.0).scale(500.0));
    let mixed = logs(8, |_, _| 0.0).map_with_location(|_, j, x| if j < 3 { x } else { x.exp2() });
    Run::attempt(&centred, QUICK).assert_refused(&["cannot be told", "--input"]);
    Run::attempt(&text_of(&mixed), QUICK)
        .assert_refused(&["\"s1\" looks like logarithms", "--input"]);
    Run::attempt(&centred, &format!("{QUICK} --input log2"))
        .assert_refused(&["too large for a logarithm"]);
    Run::attempt(&centred, &format!("{QUICK} --input counts"))
        .assert_refused(&["is negative", "--input"]);
    assert_mentions(
        &Run::done(&centred, &format!("{QUICK} --input linear")).stderr,
        &["read as 0"],
    );
}

#[test]
fn nearly_empty_data_gets_a_result_or_a_refusal() {
    let blocks = "gene\ta\tb\tc\td\ng1\t8\t2\tNA\tNA\ng2\t1\t7\tNA\tNA\ng3\tNA\tNA\t6\t1\ng4\tNA\tNA\t2\t9\n";
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut drawn = |_| {
        let cells = ["NA", "NA", "NA", "0", "0", "0", "1", "2.5", "-3", "7e20"];
        let kinds = random.random_range(7..=cells.len());
        let (genes, samples) = (random.random_range(2..12), random.random_range(2..9));
        table(genes, samples, |_, _| cells[random.random_range(0..kinds)])
    };
    for matrix in [blocks.to_owned()].into_iter().chain((0..20).map(&mut drawn)) {
        for flags in
            ["sample-classification", "sample-classification --prepare none", "biclustering"]
        {
            let run = Run::attempt(&matrix, &format!("{flags} --runs 2 --max-iterations 50"));
            assert!(matches!(run.status, Some(0 | 2)), "{flags}\n{matrix}{}", run.stderr);
        }
    }
}

#[test]
fn classes_get_their_markers_even_where_most_genes_mark_one() {
    let sizes = [4; 8];
    let run = Run::done(&planted(500, &sizes, 1), &format!("{QUICK} --rank 8"));
    assert_eq!(right(&run.table("k8/clusters.tsv").column("cluster"), &classes(&sizes)), 32);
    assert!(run.table("k8/factors.tsv").numbers("markers").iter().all(|&count| count >= 40.0));
}
