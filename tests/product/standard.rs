//! Standard NMF: the algorithms, starts and preprocessing as a user meets them.

use nalgebra::DMatrix;
use serde_json::{Value, json};

use rand::{RngExt, SeedableRng};

use crate::support::data::{golub, low_rank, planted, table};
use crate::support::{Run, Table, assert_mentions};

fn product(run: &Run, rank: usize) -> DMatrix<f64> {
    run.table(&format!("k{rank}/w.tsv")).matrix() * run.table(&format!("k{rank}/h.tsv")).matrix()
}

#[test]
fn each_least_squares_solver_reaches_the_known_error_on_golub() {
    let values = Table::parse(&golub()).matrix();
    for algorithm in ["frobenius", "hals", "als", "projected-gradient"] {
        let run = Run::done(&golub(), &format!("standard-nmf --rank 3 --algorithm {algorithm}"));
        let error = (product(&run, 3) - &values).norm() / values.norm();
        assert!(error <= 0.5035, "{algorithm}: {error}");
        assert!((run.table("ranks.tsv").numbers("relativeError")[0] - error).abs() < 1e-5);
        assert_eq!(run.table("k3/runs.tsv").column("stoppedBy"), ["objective"]);
        let explained: f64 = run.table("k3/factors.tsv").numbers("varianceExplained").iter().sum();
        assert!((explained - (1.0 - error * error)).abs() < 2e-4, "{explained}");
    }
}

#[test]
fn default_is_one_run_at_rank_two_with_every_figure_and_no_consensus() {
    let run = Run::done(&planted(60, &[4, 4], 1), "standard-nmf");
    let summary = run.summary();
    assert_eq!((&summary["options"]["rank"], &summary["options"]["runs"]), (&2.into(), &1.into()));
    assert_eq!(
        (&summary["recommendedRank"], &summary["ranks"][0]["dispersion"]),
        (&Value::Null, &Value::Null)
    );
    assert_eq!(
        run.table("k2/clusters.tsv").numbers("cluster"),
        [1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0]
    );
    for stem in ["v-heatmap", "w-heatmap", "h-heatmap", "v-profile", "w-profile", "h-profile"] {
        assert!(run.path(&format!("k2/{stem}.png")).exists());
        assert_mentions(&run.text("report.html"), &[&format!("k2/{stem}.svg")]);
    }
    assert_eq!(run.table("k2/figure-order.tsv").rows.len(), 68);
}

#[test]
fn range_gets_a_recommended_rank_and_refuses_what_would_fake_one() {
    let matrix = planted(300, &[4, 4, 4], 1);
    assert_eq!(Run::done(&matrix, "standard-nmf --rank-max 4").summary()["recommendedRank"], 3);
    Run::attempt(&matrix, "standard-nmf --rank-max 4 --runs 1")
        .assert_refused(&["--runs is 1", "one --rank"]);
    Run::attempt(&matrix, "sample-classification --start nndsvd")
        .assert_refused(&["--start is nndsvd"]);
    Run::attempt(&matrix, "standard-nmf --start nndsvd --runs 30")
        .assert_refused(&["--runs is 30", "--start"]);
}

#[test]
fn all_runs_and_combined_runs_hold_the_same_factors() {
    let [all, combined] = ["all", "combined"].map(|keep| {
        Run::done(&planted(40, &[3, 3], 1), &format!("standard-nmf --runs 3 --keep {keep}"))
    });
    let (w, h) =
        (combined.table("k2/combined-w.tsv"), combined.table("k2/combined-h.tsv").matrix());
    assert_eq!(w.header[3], "run2_factor1");
    for (at, best) in all.table("k2/runs.tsv").column("best").into_iter().enumerate() {
        let of_run = |name: &str| all.table(&format!("k2/run{}/{name}.tsv", at + 1)).matrix();
        assert_eq!(
            (of_run("w"), of_run("h")),
            (w.matrix().columns(2 * at, 2).into(), h.rows(2 * at, 2).into())
        );
        assert_eq!(best == "true", of_run("w") == all.table("k2/w.tsv").matrix());
    }
}

#[test]
fn hidden_fifth_of_exact_data_comes_back() {
    let exact = low_rank(120, 30, 3, 1);
    let is_hidden = |i: usize, j: usize| (i * 7 + j * 11 + i * j / 3).is_multiple_of(5);
    let matrix = table(120, 30, |i, j| if is_hidden(i, j) { f64::NAN } else { exact[(i, j)] });
    let hidden = |values: &DMatrix<f64>| {
        values.map_with_location(|i, j, x| if is_hidden(i, j) { x } else { 0.0 })
    };
    for algorithm in ["kl", "kl-1999", "frobenius", "nsnmf --smoothing 0"] {
        let run = Run::done(&matrix, &format!("standard-nmf --rank 3 --algorithm {algorithm}"));
        let error = hidden(&(product(&run, 3) - &exact)).norm() / hidden(&exact).norm();
        assert!(error < 0.03, "{algorithm}: {error}");
    }
    for algorithm in ["hals", "als", "projected-gradient"] {
        Run::attempt(&matrix, &format!("standard-nmf --algorithm {algorithm}"))
            .assert_refused(&["line 2, column 2 (gene \"g1\", sample \"s1\")", "--algorithm"]);
    }
}

#[test]
fn supplied_start_goes_on_where_a_run_stopped_whatever_its_order() {
    let (matrix, flags) = (
        planted(50, &[4, 4], 1),
        "standard-nmf --acceleration false --stop never --max-iterations",
    );
    let [half, whole] = [10, 20].map(|count| Run::done(&matrix, &format!("{flags} {count}")));
    let (w, h) = (half.text("k2/w.tsv"), half.text("k2/h.tsv"));
    let mut lines: Vec<&str> = w.lines().collect();
    lines[1..].reverse();
    let go_on = |w: &str, more: &str| {
        Run::attempt_with(
            &[("m.tsv", &matrix), ("w", w), ("h", &h)],
            &format!("{flags} 10 --start-w w {more}"),
        )
    };
    let run = go_on(&lines.join("\n"), "--start-h h").succeeded();
    assert!((product(&run, 2) - product(&whole, 2)).norm() < 1e-5 * product(&whole, 2).norm());
    assert_eq!(
        (&run.summary()["options"]["start"], &run.summary()["options"]["startW"]),
        (&"supplied".into(), &"w".into())
    );
    go_on(&w, "").assert_refused(&["both --start-w and --start-h"]);
    go_on(&w, "--start-h h --rank 3").assert_refused(&["--rank is 3", "2 factors"]);
    go_on(&lines[..50].join("\n"), "--start-h h")
        .assert_refused(&["--start-w (w): it lacks the gene \"g1\""]);
}

#[test]
fn stopping_follows_the_options_that_are_given_and_is_recorded() {
    let matrix = planted(60, &[4, 4], 1);
    for (flags, expected) in [
        ("", json!([true, "objective", 40, 10_000])),
        ("--acceleration false", json!([false, "objective", 40, 2000])),
        ("--stable-checks 3", json!([true, "connectivity", 3, 2000])),
        ("--stable-checks 3 --stop objective", json!([true, "objective", 3, 10_000])),
        ("--stop connectivity", json!([true, "connectivity", 40, 2000])),
    ] {
        let run = Run::done(&matrix, &format!("standard-nmf {flags}"));
        let options = &run.summary()["options"];
        let used =
            ["acceleration", "stop", "stableChecks", "maxIterations"].map(|name| &options[name]);
        assert_eq!(json!(used), expected, "{flags}");
        assert_eq!(run.table("k2/runs.tsv").column("stoppedBy"), [&expected[1]]);
    }
}

#[test]
fn default_jobs_on_few_counts_settle_before_the_limit() {
    let expected = low_rank(96, 21, 5, 1);
    let counts = table(96, 21, |i, j| {
        let wobble = ((i * 31 + j * 17 + i * j) % 7) as f64 / 3.0 - 1.0;
        (30.0 * expected[(i, j)] + 2.0 * wobble * (30.0 * expected[(i, j)]).sqrt()).round().max(0.0)
    });
    for flags in ["standard-nmf --rank-max 6", "sample-classification", "biclustering"] {
        let run = Run::done(&counts, flags);
        assert!(!run.stderr.contains("--max-iterations"), "{flags}: {}", run.stderr);
    }
}

#[test]
fn nndsvd_start_needs_no_seed() {
    let [one, other] = [1, 2].map(|seed| {
        Run::done(
            &planted(50, &[4, 4], 1),
            &format!("standard-nmf --algorithm hals --start nndsvd --seed {seed}"),
        )
    });
    assert_eq!(one.tables(), other.tables());
}

#[test]
fn labels_survive_transposing_filtering_and_folding_and_the_report_says_how() {
    let matrix =
        "sample\t007\tflat\ta<b&é\t1-Mar\ns1\t1\t5\t9\t4\ns2\t8\t5\t2\t7\ns3\t3\t5\t1\t0\n";
    let run = Run::done(
        matrix,
        "standard-nmf --transpose --top-genes 3 --normalise centre-rows --make-positive fold-rows",
    );
    let genes = ["007_up", "007_down", "a<b&é_up", "a<b&é_down", "1-Mar_up", "1-Mar_down"];
    assert_eq!(run.table("k2/w.tsv").column("gene"), genes);
    assert_eq!(run.table("k2/h.tsv").header[1..], ["s1", "s2", "s3"]);
    assert_mentions(&run.text("k2/w-heatmap.svg"), &["a&lt;b&amp;é_down", "007_up"]);
    assert_mentions(
        &run.text("report.html"),
        &["Transposed", "Kept the 3 genes", "Subtracted each gene", "Split each gene"],
    );
}

#[test]
fn step_that_cannot_be_done_names_itself_and_the_cell() {
    let matrix = "gene\ta\tb\tc\ng1\t5\t5\t5\ng2\t-1\t900\t2\ng3\t4\t1\t3\ng4\t1\t2\t9\n";
    for (flags, words) in [
        ("", &["line 3, column 2", "1 such cell", "--make-positive to subtract-min"][..]),
        ("--log2", &["-1 is negative", "--log2 is for raw values"]),
        ("--normalise centre-rows", &["--normalise centres", "--make-positive"]),
        (
            "--make-positive exponentiate",
            &["gene \"g2\", sample \"b\": 900 overflows", "--make-positive"],
        ),
        ("--make-positive subtract-min --top-genes 2 --rank 2", &["--rank is 2", "2 genes"]),
    ] {
        Run::attempt(matrix, &format!("standard-nmf {flags}")).assert_refused(words);
    }
    Run::attempt(matrix, "biclustering --make-positive fold-rows")
        .assert_refused(&["--make-positive is \"fold-rows\""]);
    let run =
        Run::done(matrix, "standard-nmf --normalise standardise-rows --make-positive subtract-min");
    assert_mentions(&run.warnings(), &["1 constant gene into zeros: \"g1\""]);
    assert_eq!(run.table("left-out.tsv").column("name"), ["g1"]);
}

#[test]
fn sample_that_filtering_empties_is_unassigned() {
    let matrix =
        "gene\ta\tb\tc\td\ng1\t90\t0\t1\t80\ng2\t1\t0\t70\t2\ng3\t1\t1\t1\t2\ng4\t50\t0\t60\t9\n";
    let run = Run::done(matrix, "standard-nmf --top-genes 3");
    assert_eq!(run.table("k2/clusters.tsv").column("cluster"), ["1", "unassigned", "2", "1"]);
}

#[test]
fn every_algorithm_stays_finite_and_repeatable_on_awkward_data() {
    let two = table(30, 8, |i, j| if j < 4 { i + 1 } else { 31 - i } * (j + 1));
    for algorithm in bionmf::Algorithm::ALL.into_iter().map(|algorithm| algorithm.name()) {
        for (matrix, flags) in [
            (&two, "--rank 5"),
            (&two, "--rank 5 --start nndsvd"),
            (&table(8, 5, |_, _| 7e-12), "--rank 3"),
        ] {
            let flags =
                format!("standard-nmf --algorithm {algorithm} --max-iterations 300 {flags}");
            let run = Run::done(matrix, &format!("{flags} --threads 3"));
            let rank = run.summary()["options"]["rank"].as_u64().unwrap() as usize;
            assert!(product(&run, rank).iter().all(|x| x.is_finite()), "{flags}");
            let error = run.table("ranks.tsv").numbers("relativeError")[0];
            assert!(error < if algorithm == "nsnmf" { 0.3 } else { 0.02 }, "{flags}: {error}");
        }
    }
}

#[test]
fn flat_factor_still_gets_ranked_genes() {
    let run = Run::done(
        &table(40, 6, |i, j| if i == 0 && j < 3 { 180 } else { 100 + i }),
        "standard-nmf --start nndsvd",
    );
    assert_eq!(run.table("k2/top-genes.tsv").rows.len(), 80);
    assert_mentions(&run.warnings(), &["to be its marker"]);
}

#[test]
fn known_classes_are_joined_by_name_and_compared() {
    let classes = "name,type\ns6,B\nS1,A\ns2,A\nghost,B\ns4,B\ns3,B\n";
    let files = [("m.tsv", &*planted(200, &[3, 3], 1)), ("c.csv", classes)];
    let run = Run::attempt_with(&files, "sample-classification --rank 2 --runs 4 --classes c.csv")
        .succeeded();
    assert_eq!(run.table("k2/clusters.tsv").column("knownClass"), ["A", "A", "B", "B", "NA", "B"]);
    assert_eq!(run.table("k2/agreement.tsv").rows, [["B", "1", "2"], ["A", "2", "0"]]);
    assert_eq!(run.summary()["ranks"][0]["purity"], 0.8);
    assert_eq!(run.table("left-out.tsv").column("name"), ["s5", "ghost"]);
    assert_mentions(&run.text("k2/consensus.svg"), &["Known class"]);
    let twins = files[0].1.replace("s3", "s2");
    Run::attempt_with(&[("m.tsv", &twins), files[1]], "standard-nmf --classes c.csv")
        .assert_refused(&["--classes (c.csv)", "more than one sample \"s2\""]);
}

#[test]
fn gene_missing_in_a_whole_class_is_no_marker() {
    let values = Table::parse(&crate::support::data::planted(200, &[6, 6, 6], 1)).matrix();
    let matrix =
        table(200, 18, |i, j| if i % 10 == 9 && j >= 6 { f64::NAN } else { values[(i, j)] });
    let run = Run::done(&matrix, "standard-nmf --rank 3");
    for file in ["k3/markers.tsv", "k3/top-genes.tsv"] {
        let genes = run.table(file);
        assert!(
            genes.rows.len() > 30 && !genes.column("gene").iter().any(|gene| gene.ends_with('0')),
            "{file}"
        );
    }
    assert_mentions(&run.warnings(), &["20 genes out of the markers"]);
}

#[test]
fn penalties_are_in_the_objective_and_are_repeated_by_the_library_and_by_projection() {
    let matrix = planted(120, &[4, 4, 4], 1);
    let flags = "--rank 3 --algorithm als --l1-w 2 --l2-w 0.1 --l1-h 1 --tolerance 0";
    let run = Run::done(&matrix, &format!("standard-nmf {flags}"));
    let v = Table::parse(&matrix).matrix();
    let [w, h] = ["k3/w.tsv", "k3/h.tsv"].map(|file| run.table(file).matrix());
    let expected = (&v - &w * &h).norm_squared() / 2.0
        + 12.0 * (2.0 * w.sum() + 0.1 * w.norm_squared() / 2.0)
        + 120.0 * h.sum();
    let objective = run.summary()["ranks"][0]["objective"].as_f64().unwrap();
    assert!((objective / expected - 1.0).abs() < 1e-5, "{objective}, not {expected}");
    assert_eq!(run.summary()["options"]["scaling"], "none");

    let nmf = bionmf::Nmf::new(3).seed(1).algorithm(bionmf::Algorithm::Als).tolerance(0.0);
    let nmf = nmf.penalty_on_w(2.0, 0.1).penalty_on_h(1.0, 0.0);
    let fit = nmf.fit(&v).unwrap();
    assert_eq!(fit.objective(), objective);

    let projection = Run::done(&matrix, &format!("projection --basis {}", run.path("").display()));
    let by_library = nmf.project(fit.w(), &v).unwrap().h().map(f64::from);
    for projected in [projection.table("h.tsv").matrix(), by_library] {
        // The run ends once f32 sees no change in the objective, which fixes H to the root of 6e-8.
        let off = (projected - &h).norm() / h.norm();
        assert!(off < 3e-4, "{off} off");
    }
}

#[test]
fn strong_l1_gives_exact_zeros_and_names_what_it_empties() {
    let matrix = "gene\ta\tb\tc\td\tfaint\nx\t90\t80\t70\t85\t0.1\ny\t40\t45\t30\t42\t0.1\n\
                  z\t10\t12\t9\t11\t0.1\nv\t20\t18\t15\t19\t0.1\n";
    let run = Run::done(matrix, "standard-nmf --rank 2 --algorithm hals --l1-w 3 --l1-h 3");
    assert_mentions(&run.warnings(), &["nothing of any factor: \"faint\"", "empty factor"]);
    assert_eq!(run.table("k2/h.tsv").numbers("faint"), [0.0, 0.0]);
    let shares = run.table("k2/factors.tsv").numbers("varianceExplained");
    assert!(shares[0] > 0.9 && shares[1] == 0.0, "{shares:?}");
    Run::done(matrix, &format!("projection --basis {}", run.path("").display()));
}

#[test]
fn penalties_that_cannot_work_are_refused_with_the_way_out() {
    let matrix = planted(60, &[4, 4], 1);
    for (flags, words) in [
        ("--l1-w 1 --l1-h 1", "hals"),
        ("--algorithm hals --l1-h 1", "--l2-w"),
        ("--algorithm hals --l1-w 1e9 --l1-h 1e9", "every factor is empty"),
    ] {
        Run::attempt(&matrix, &format!("standard-nmf {flags}")).assert_refused(&[words]);
    }
}

#[test]
fn filled_values_do_not_run_away_where_half_the_cells_are_missing() {
    let golub =
        std::fs::read_to_string(crate::support::in_repository("examples/golub.tsv")).unwrap();
    let values = Table::parse(&golub).matrix();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let matrix = table(400, 38, |i, j| if random.random() { f64::NAN } else { values[(i, j)] });
    for algorithm in ["kl", "frobenius"] {
        let run = Run::done(&matrix, &format!("standard-nmf --rank 6 --algorithm {algorithm}"));
        let filled = run.table("k6/w.tsv").matrix() * run.table("k6/h.tsv").matrix();
        let worst = (0..400).map(|i| filled.row(i).max() / values.row(i).max()).fold(0.0, f64::max);
        assert!(worst < 6.0, "{algorithm}: {worst}");
    }
}
