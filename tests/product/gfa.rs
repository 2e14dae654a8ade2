//! Group Factor Analysis on planted views: what they share, their missing cells, and bad input.

use std::ops::Range;
use std::process::Command;

use nalgebra::DMatrix;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::support::browser::Browser;
use crate::support::data::{normal, shallow_counts};
use crate::support::server::{Server, launch_fields};
use crate::support::{BINARY, Run, Table, assert_mentions, wait_for};

const NOISE: f64 = 0.5;
const QUICK: &str = "gfa --sweeps 600 --draws 50 --components 12 --effects 0";

struct Planter(ChaCha8Rng);

impl Planter {
    fn new() -> Self {
        Self(ChaCha8Rng::seed_from_u64(1))
    }

    fn normals(&mut self, rows: usize, columns: usize) -> DMatrix<f64> {
        DMatrix::from_fn(rows, columns, |_, _| normal(&mut self.0))
    }

    /// Features by samples, from these components' scores, with a mean of 10.
    fn view(&mut self, features: usize, scores: &DMatrix<f64>, active: &[usize]) -> DMatrix<f64> {
        let signal = self.normals(features, active.len()) * scores.select_rows(active);
        (signal + self.normals(features, scores.ncols()) * NOISE).add_scalar(10.0)
    }

    /// Over 90 samples: two components are shared, and each view has one of its own.
    fn pair() -> [DMatrix<f64>; 2] {
        let mut planter = Self::new();
        let scores = planter.normals(4, 90);
        [planter.view(30, &scores, &[0, 1, 2]), planter.view(25, &scores, &[0, 1, 3])]
    }
}

/// Features are `prefix`0, `prefix`1, ... and samples s0, s1, ...
fn text(
    prefix: &str,
    values: &DMatrix<f64>,
    samples: impl Iterator<Item = usize> + Clone,
) -> String {
    let header = samples.clone().fold("id".to_owned(), |line, j| line + &format!("\ts{j}"));
    let row = |i: usize| {
        samples
            .clone()
            .fold(format!("\n{prefix}{i}"), |line, j| line + &format!("\t{:.3}", values[(i, j)]))
    };
    header + &(0..values.nrows()).map(row).collect::<String>() + "\n"
}

fn holed(values: &DMatrix<f64>) -> DMatrix<f64> {
    values.map_with_location(|i, j, value| if (3 * i + j) % 7 == 0 { f64::NAN } else { value })
}

fn run_pair(first: &str, second: &str, flags: &str) -> Run {
    Run::attempt_with(
        &[("m.tsv", first), ("b.tsv", second)],
        &format!("{QUICK} --view b.tsv {flags}"),
    )
}

/// Each component's views, as digits, in sorted order.
fn activity(table: &str) -> Vec<String> {
    let shares = Table::parse(table).matrix();
    let mut rows: Vec<String> =
        shares.row_iter().map(|row| row.iter().map(|x| x.round().to_string()).collect()).collect();
    rows.sort();
    rows
}

/// The root mean square error of a table of intervals, and the share that hold the truth.
fn accuracy(table: &Table, truth: &DMatrix<f64>) -> (f64, f64) {
    let (mut squares, mut covered) = (0.0, 0.0);
    for row in &table.rows {
        let value =
            truth[(row[0][1..].parse::<usize>().unwrap(), row[1][1..].parse::<usize>().unwrap())];
        let [estimate, lower, upper] = [2, 3, 4].map(|at| row[at].parse::<f64>().unwrap());
        squares += (estimate - value).powi(2);
        covered += f64::from(lower < value && value < upper);
    }
    ((squares / table.rows.len() as f64).sqrt(), covered / table.rows.len() as f64)
}

#[test]
fn views_are_joined_by_name_and_their_missing_cells_predicted() {
    let [a, b] = Planter::pair();
    let folder = tempfile::tempdir().unwrap();
    // The second view is in other units and another order, and lacks two samples.
    for (name, text) in [
        ("a<i>.tsv", text("a", &holed(&a), 0..90)),
        ("b.tsv", text("b", &(&b * 500.0), (2..90).rev())),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let arguments =
        format!("run {QUICK} a<i>.tsv b.tsv --out out --seed 1 --normalisation scaleSources");
    let output = Command::new(BINARY)
        .current_dir(&folder)
        .args(arguments.replace("effects 0", "effects 1").split(' '))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let run = Run { folder, status: output.status.code(), stdout, stderr }.succeeded();

    assert_eq!(activity(&run.text("activity.tsv")), ["01", "10", "11", "11"]);
    assert_mentions(&run.stdout, &["2 shared by a<i> and b", "1 private to b"]);
    assert!(
        !run.text("report.html").contains("<i>")
            && !run.text("figures/effect-c1.svg").contains("<i>")
    );
    assert_mentions(&run.warnings(), &["\"b\" lacks 2 samples"]);
    assert_eq!(run.table("left-out.tsv").column("name"), ["s0", "s1"]);
    let (error, coverage) = accuracy(&run.table("intervals/1.tsv"), &a);
    assert!(error < 1.2 * NOISE && (0.91..0.99).contains(&coverage), "{error} {coverage}");
    let filled = run.table("predicted/1.tsv").matrix() - &a;
    assert!(filled.norm() < 0.5 * NOISE * 52.0 && filled[(0, 1)].abs() < 1e-3);
    let second = run.table("predicted/2.tsv");
    assert_eq!([&second.header[1], &second.header[89]], ["s89", "s0"]);
    assert!((second.numbers("s7")[3] - 500.0 * b[(3, 7)]).abs() < 0.01);
    let noise = run.table("noise.tsv").numbers("sd");
    assert!(
        (noise[0] / NOISE - 1.0).abs() < 0.05 && (noise[54] / (500.0 * NOISE) - 1.0).abs() < 0.05
    );
}

#[test]
fn new_batch_is_predicted_from_the_views_that_it_has() {
    let [a, b] = Planter::pair();
    for scores in ["dense", "sparse"] {
        let fit =
            run_pair(&text("a", &a, 0..60), &text("b", &b, 0..60), &format!("--scores {scores}"))
                .succeeded();
        let predict = |matrix: &str, flags: &str| {
            Run::attempt(matrix, &format!("gfa --basis {} {flags}", fit.path("").display()))
        };
        let run = predict(&text("b", &holed(&b), 60..90), "").succeeded();
        assert_mentions(&run.stdout, &["Predicted m for 30 new samples, from b."]);
        // The view's own component cannot be known: at best 1.12, against 1.8 for the means.
        let (error, coverage) = accuracy(&run.table("intervals/1.tsv"), &a);
        assert!(error < 1.35 && (0.9..0.99).contains(&coverage), "{scores}: {error} {coverage}");
        assert!(accuracy(&run.table("intervals/2.tsv"), &b).0 < 1.3 * NOISE);
        if scores == "dense" {
            assert_mentions(
                &predict(&text("b", &(&b * 3.0), 60..90), "").warnings(),
                &["Do not trust"],
            );
            predict(&text("x", &b, 60..90), "").assert_refused(&["none of the features"]);
            predict(&text("b", &b, 60..90), "--batch-views 3").assert_refused(&["from 1 to 2"]);
        }
    }
    Run::attempt(&text("b", &b, 0..9), "gfa --basis m.tsv").assert_refused(&["no model.json"]);
}

#[test]
fn planted_biclusters_are_recovered() {
    let blocks: [(Range<usize>, Range<usize>); 2] = [(0..12, 0..15), (8..22, 10..24)];
    let mut values = Planter::new().normals(50, 60) * 0.3;
    for (features, samples) in &blocks {
        values.view_range_mut(features.clone(), samples.clone()).add_scalar_mut(2.0);
    }
    let run = Run::done(
        &text("a", &holed(&values), 0..60),
        &format!("{QUICK} --sparsity element --scores sparse"),
    );
    let table = run.table("biclusters.tsv");
    assert_eq!(run.table("components.tsv").rows.len(), 2);
    for (features, samples) in blocks {
        let wanted: Vec<String> =
            features.map(|i| format!("a{i}")).chain(samples.map(|j| format!("s{j}"))).collect();
        let is_found = |name: &&str| {
            let members: Vec<&String> =
                table.rows.iter().filter(|row| row[0] == **name).map(|row| &row[3]).collect();
            wanted.iter().all(|member| members.contains(&member))
                && members.len() <= wanted.len() + 2
        };
        assert!(["c1", "c2"].iter().any(is_found), "{}", run.text("biclusters.tsv"));
    }
}

#[test]
fn planted_second_mode_is_recovered_whichever_way_its_view_lies() {
    let mut planter = Planter::new();
    let (of_samples, of_features) = (planter.normals(2, 50), planter.normals(2, 40));
    let a =
        planter.view(40, &of_samples, &[0]) + of_features.row(0).tr_mul(&planter.normals(1, 50));
    let (b, c) = (planter.view(20, &of_samples, &[0, 1]), planter.view(15, &of_features, &[0, 1]));
    let (first, second) = (text("a", &holed(&a), 0..50), text("b", &b, 0..50));
    let by_rows = text("a", &c.transpose(), 0..15).replace("\ts", "\tv");
    for (third, rows) in [(by_rows, 40), (text("v", &c, 0..40).replace("\ts", "\ta"), 15)] {
        let files = [("m.tsv", &*first), ("b.tsv", &second), ("c.tsv", &third)];
        let flags = format!("{QUICK} --view b.tsv --feature-view c.tsv");
        let run = Run::attempt_with(&files, &flags).succeeded();
        assert_eq!(activity(&run.text("activity.tsv")), ["01", "11"]);
        assert_eq!(activity(&run.text("mode2/activity.tsv")), ["01", "11"]);
        assert!(accuracy(&run.table("intervals/1.tsv"), &a).0 < 1.2 * NOISE);
        assert_eq!(run.table("predicted/3.tsv").rows.len(), rows);
        Run::attempt_with(&files, &format!("{flags} --tau-per feature"))
            .assert_refused(&["--tau-per"]);
        Run::attempt(&first, &format!("gfa --basis {}", run.path("").display()))
            .assert_refused(&["two modes"]);
    }
}

#[test]
fn chains_agree_and_are_the_same_however_they_are_spread() {
    let mut planter = Planter::new();
    let scores = planter.normals(1, 30);
    let (matrix, flags) =
        (text("a", &holed(&planter.view(20, &scores, &[0])), 0..30), format!("{QUICK} --chains 3"));
    let plain = Run::done(&matrix, &format!("{flags} --threads 1"));
    assert_eq!(plain.table("robust.tsv").column("matched"), ["true"; 3]);
    let effect = plain.table("robust/r1.tsv").numbers("s0");
    let (score, loadings) =
        (plain.table("scores.tsv").numbers("c1")[0], plain.table("loadings.tsv").numbers("c1"));
    assert!(
        effect.iter().zip(loadings).all(|(effect, loading)| (effect - score * loading).abs() < 0.3)
    );
    assert!(Run::done(&matrix, &format!("{flags} --threads 3")).tables() == plain.tables());
    #[cfg(feature = "mpi")]
    for processes in [2, 4] {
        let run = Run::attempt_on(processes, &matrix, &flags).succeeded();
        assert!(
            run.tables() == plain.tables() && run.text("model.json") == plain.text("model.json")
        );
    }
}

/// Intensities of unlike level in 48 samples. The first of the shared components follows a class.
fn intensities(features: usize) -> [DMatrix<f64>; 2] {
    let mut planter = Planter::new();
    let mut scores = planter.normals(3, 48) * 0.5;
    scores.row_mut(0).iter_mut().step_by(2).for_each(|score| *score += 2.5);
    [[0, 1], [0, 2]].map(|active| {
        let (levels, heights) = (planter.normals(1, 48), planter.normals(features, 1));
        let logs = planter.view(features, &scores, &active);
        logs.map_with_location(|i, j, log| (log + 2.0 * heights[i] + 0.5 * levels[j]).exp2())
    })
}

#[test]
fn raw_intensities_are_fitted_as_logarithms_and_given_back_in_their_units() {
    let [a, b] = intensities(1100);
    let mut slipped = holed(&a);
    slipped[(5, 4)] = 1e12;
    let line = |j: usize| format!("s{j}\t{}\t{}\n", ["x", "y"][j % 2], j / 24);
    let sheet = format!("id\tclass\tday\n{}", String::from_iter((0..40).map(line)));
    let files =
        [("m.tsv", &*text("a", &slipped, 0..40)), ("b.tsv", &text("b", &b, 0..40)), ("c", &sheet)];
    let flags = format!("{QUICK} --chains 2 --robust-effects false --view b.tsv --classes c");
    let fit = Run::attempt_with(&files, &flags).succeeded();
    assert_mentions(&fit.stdout, &["2 chains agree: 1 shared by m and b", "goes best with c1"]);
    assert_mentions(&fit.stderr, &["taken as intensities", "1000 most variable", "\"a5 in s4\""]);
    assert_eq!(activity(&fit.text("activity.tsv")), ["01", "10", "11"]);
    assert_eq!(fit.table("loadings.tsv").rows.len(), 2200);
    let q = fit.table("sheet.tsv").numbers("q");
    assert!(q[0] < 1e-9 && q[1] > 0.05 && fit.text("figures/samples.svg").contains("Score of c2"));
    let (_, coverage) = accuracy(&fit.table("intervals/1.tsv"), &a);
    assert!((0.92..0.98).contains(&coverage), "{coverage}");

    let predict = |values: &DMatrix<f64>| {
        let basis = format!("gfa --basis {}", fit.path("").display());
        Run::attempt(&text("b", &holed(values), 40..48), &basis)
    };
    let deeper = &b * 7.0;
    let (_, coverage) = accuracy(&predict(&deeper).succeeded().table("intervals/2.tsv"), &deeper);
    assert!((0.92..0.98).contains(&coverage), "{coverage}");
    predict(&b.map(f64::log2)).assert_refused(&["look like logarithms"]);

    let few = Run::attempt_with(&files, &format!("{flags} --top-genes 60")).succeeded();
    assert_eq!(few.table("predicted/2.tsv").rows.len(), 60);
    assert_mentions(&few.stdout, &["1 shared by m and b"]);
}

#[test]
fn default_chains_stop_once_converged_and_agree_across_seeds_on_components_in_the_same_views() {
    let [a, b] = Planter::pair();
    let files = [("m.tsv", &*text("a", &a, 0..90)), ("b.tsv", &text("b", &b, 0..90))];
    let [first, second] = [1, 2].map(|seed| {
        Run::attempt_with(&files, &format!("gfa --view b.tsv --effects 0 --seed {seed}"))
            .succeeded()
    });
    assert_eq!(first.table("components.tsv").column("robust"), ["true"; 4]);
    assert_mentions(&first.text("diagnostics.json"), &["\"sweeps\":[1500,1500,1500,1500]"]);
    let [first, second] = [first, second].map(|run| run.table("scores.tsv").matrix());
    for (column, other) in first.column_iter().zip(second.column_iter()) {
        assert!(column.normalize().dot(&other.normalize()).abs() > 0.97);
    }
}

#[test]
fn unrelated_views_of_few_samples_share_nothing() {
    let mut planter = Planter::new();
    for _ in 0..5 {
        let scores = planter.normals(4, 24);
        let [a, b] = [[0, 1], [2, 3]].map(|active| planter.view(200, &scores, &active));
        let run = run_pair(&text("a", &a, 0..24), &text("b", &b, 0..24), "--chains 1").succeeded();
        assert_eq!(activity(&run.text("activity.tsv")), ["01", "01", "10", "10"]);
    }
}

#[test]
fn counts_of_uneven_depth_have_no_structure() {
    let run = run_pair(&shallow_counts(1), &shallow_counts(2), "--chains 2").succeeded();
    assert_mentions(&run.stdout, &["no structure found"]);
}

#[test]
fn noise_has_no_structure() {
    let mut planter = Planter::new();
    let [a, b] = ["a", "b"].map(|prefix| text(prefix, &holed(&planter.normals(25, 30)), 0..30));
    let run = run_pair(&a, &b, "--chains 2").succeeded();
    assert_mentions(&run.stdout, &["no structure found"]);
    assert_eq!(run.text("activity.tsv"), "component\tm\tb\n");
    assert!(run.table("predicted/2.tsv").matrix().iter().all(|cell| cell.is_finite()));
}

#[test]
fn empty_rows_are_left_out_and_filled_shares_stay_shares() {
    let [mut a, b] = Planter::pair();
    a.row_mut(4).fill(f64::NAN);
    let shares = holed(&b.map(|value| f64::from(value > 10.0)));
    let run = run_pair(&text("a", &a, 0..90), &text("b", &shares, 0..90), "").succeeded();
    assert_eq!(run.table("left-out.tsv").column("name"), ["a4"]);
    assert_eq!(run.table("predicted/1.tsv").rows.len(), 29);
    let intervals = run.table("intervals/2.tsv");
    for column in &intervals.header[2..5] {
        assert!(intervals.numbers(column).iter().all(|share| (0.0..=1.0).contains(share)));
    }
}

#[test]
fn gene_sets_name_a_component() {
    let mut planter = Planter::new();
    let scores = planter.normals(1, 40);
    let [a, b] = [(); 2].map(|()| {
        let raised = DMatrix::from_fn(100, 1, |feature, _| 3.0 * f64::from(feature < 10));
        raised * &scores + planter.normals(100, 40)
    });
    let set = |name: &str, features: Range<usize>| {
        format!("{name}\t-{}\n", String::from_iter(features.map(|at| format!("\ta{at}"))))
    };
    let sets = set("planted", 0..10) + &set("other", 10..100);
    let files = [text("a", &a, 0..40), text("b", &b, 0..40), sets];
    let files = [("m.tsv", &*files[0]), ("b.tsv", &files[1]), ("sets.gmt", &files[2])];
    let run = Run::attempt_with(&files, &format!("{QUICK} --view b.tsv --gene-sets sets.gmt"));
    let terms = run.succeeded().table("enrichment.tsv");
    let enriched = terms.column("term").into_iter().zip(terms.numbers("q"));
    assert_eq!(
        Vec::from_iter(enriched.filter(|(_, q)| *q < 0.01).map(|(term, _)| term)),
        ["planted"]
    );
}

#[test]
fn chance_likenesses_among_twelve_samples_are_not_shared() {
    let mut planter = Planter::new();
    for _ in 0..6 {
        let scores = planter.normals(10, 12);
        let [a, b] =
            [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]].map(|active| planter.view(60, &scores, &active));
        let run = run_pair(&text("a", &a, 0..12), &text("b", &b, 0..12), "--chains 1").succeeded();
        assert!(!activity(&run.text("activity.tsv")).contains(&"11".to_owned()));
    }
}

#[test]
fn unusable_views_are_refused_by_name() {
    let [a, b] = Planter::pair();
    let first = text("a", &a, 0..40);
    run_pair(&first, &text("b", &b, 40..90), "")
        .assert_refused(&["\"m\" and \"b\" have no sample in common"]);
    run_pair(&first, &text("b", &b, [1, 2, 2].into_iter()), "")
        .assert_refused(&["\"s2\" occurs twice"]);
    run_pair(&first, &text("b", &b, 0..40), "--burn-in 600").assert_refused(&["--burn-in is 600"]);
    run_pair(&first, &text("copy", &a, (0..40).rev()), "")
        .assert_refused(&["\"m\" and \"b\" hold the same values"]);
    Run::attempt(&first, "gfa --chains 1000 --sweeps 10000000 --draws 100000")
        .assert_refused(&["MB of memory", "fewer ranks, components or draws"]);
}

#[test]
fn soap_job_takes_further_views_and_serves_as_a_basis() {
    let mut planter = Planter::new();
    let scores = planter.normals(1, 30);
    let views = ["a", "b", "c"].map(|prefix| {
        let active: &[usize] = if prefix == "b" { &[] } else { &[0] };
        text(prefix, &planter.view(15, &scores, active), 0..30)
    });
    let server = Server::start();
    let [a, b, c] = views.each_ref().map(|view| server.upload(view));
    let job = server.launch(&a, "gfa", &format!("view={b} view={c} sweeps=400 effects=0 seed=1"));
    server.wait_until(&job, "finished");
    let results = server.call("getResults", &job);
    assert_eq!(
        (results.get("group/name"), results.get("group/geneCount")),
        ("c1: shared by view1 and view3", "30")
    );
    assert_eq!(activity(&server.download(&job, "activity.tsv").text()), ["101"]);
    assert!(!server.download(&job, "summary.json").text().contains(&b));

    let basis = job.trim_start_matches("<jobId>").trim_end_matches("</jobId>");
    let batch = server.launch(&c, "gfa", &format!("basis={basis}"));
    server.wait_until(&batch, "finished");
    assert_mentions(
        server.call("getResults", &batch).get("answer"),
        &["Predicted view1 and view2"],
    );
    let stranger = server.upload(&views[1].replace("\ts", "\tt"));
    let fault = server.fault(
        "launchAnalysis",
        &launch_fields(&a, "gfa", &format!("view={stranger}")),
        "unsuitableData",
    );
    assert_eq!(fault.get("detail/error/option"), "view");

    let endless = server.launch(&a, "gfa", "sweeps=10000000");
    wait_for("sampling", || {
        let status = server.wait_until(&endless, "running");
        status.get("message").contains("0 of 4 chains done").then_some(())
    });
    server.call("cancelJob", &endless);
    server.wait_until(&endless, "cancelled");
}

#[test]
fn noise_of_uneven_features_is_no_structure() {
    use rand::SeedableRng;
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let noise = crate::support::data::table(60, 50, |i, _| {
        (0.3 + i as f64 / 20.0) * crate::support::data::normal(&mut random)
    });
    let summary = Run::done(&noise, "gfa --sweeps 600").summary();
    assert_eq!(summary["options"]["tauPer"], "feature");
    assert!(
        summary["answer"].as_str().unwrap().to_lowercase().contains("no structure"),
        "{summary}"
    );
}

#[test]
fn views_in_very_different_units_are_each_scaled_by_their_own() {
    let [a, b] = Planter::pair();
    let [alike, apart] = [1.0, 1000.0].map(|unit| {
        run_pair(&text("a", &a, 0..40), &text("b", &(&b * unit), 0..40), "").succeeded()
    });
    assert_eq!(alike.summary()["options"]["normalisation"], "scaleOverall");
    assert_eq!(apart.summary()["options"]["normalisation"], "scaleSources");
    assert_eq!(activity(&apart.text("activity.tsv")), activity(&alike.text("activity.tsv")));
}

#[test]
fn covariances_of_scattered_gaps_count_towards_the_memory() {
    let megabytes = |cell: fn(usize, usize) -> f64| {
        let values = DMatrix::from_fn(300, 300, cell);
        let flags = "gfa --chains 1000 --sweeps 10000000 --draws 100000";
        let refusal = Run::attempt(&text("a", &values, 0..300), flags).stderr;
        let (_, rest) = refusal.split_once("needs about ").expect("a refusal");
        rest.split(' ').next().unwrap().parse::<f64>().unwrap()
    };
    let complete = megabytes(|i, j| (i * j % 7) as f64);
    let whole_samples = megabytes(|i, j| if j < 100 { f64::NAN } else { (i * j % 7) as f64 });
    let scattered = megabytes(|i, j| if i == j { f64::NAN } else { (i * j % 7) as f64 });
    // 300 covariances of 100 components are 23 MB for each chain that runs at once.
    assert!(whole_samples == complete && scattered > complete + 21.0, "{complete} {scattered}");
}

#[test]
fn page_takes_a_further_view_and_says_what_the_views_share() {
    let (server, browser) = (Server::start(), Browser::start(true));
    let (folder, [a, b]) = (tempfile::tempdir().unwrap(), Planter::pair());
    let [first, second] = [("rna", holed(&a)), ("drugs", b)].map(|(name, values)| {
        let path = folder.path().join(format!("{name}.tsv"));
        std::fs::write(&path, text(name, &values, 0..90)).unwrap();
        path.display().to_string()
    });
    browser.open(&server.url);
    browser.type_into("#file", &first);
    browser.click("#continue");
    browser.click("#gfa a");
    browser.type_into("#option-view", &second);
    browser.click("#run");
    assert_mentions(&browser.text(".answer"), &["2 shared", "private to rna", "private to drugs"]);
    let filled = browser.property("a[href$='predicted/1.tsv']", "pathname");
    let filled = Table::parse(&server.get(filled.as_str().unwrap()).text()).matrix();
    assert!(filled.shape() == a.shape() && filled.iter().all(|value| value.is_finite()));
}

#[test]
fn named_instruction_set_is_recorded_and_changes_no_digit() {
    let matrix = crate::support::data::planted(40, &[6, 6], 1);
    let [fastest, scalar] = ["auto", "scalar"]
        .map(|name| Run::done(&matrix, &format!("gfa --chains 1 --instruction-set {name}")));
    assert_eq!(scalar.summary()["options"]["instructionSet"], "scalar");
    let expected = bionmf::internals::Isa::fastest().name();
    assert_eq!(fastest.summary()["options"]["instructionSet"], expected);
    assert_eq!(fastest.tables(), scalar.tables());
}
