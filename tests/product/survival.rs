//! Survival of classes and factors, against R's package survival.

use std::process::Command;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Run, Table, assert_mentions};

const PATIENTS: usize = 60;
/// Prints the log-rank p, the medians, and each factor's ratio, interval and p.
const REFERENCE: &str = "library(survival); d <- read.delim('sheet'); d$y <- Surv(d$time, d$event)
    d$cluster <- read.delim('out/k3/clusters.tsv')$cluster
    h <- read.delim('out/k3/h.tsv', row.names = 1)
    numbers <- c(survdiff(y ~ cluster, d)$pvalue, summary(survfit(y ~ cluster, d))$table[, 'median'])
    whole <- complete.cases(d[c('time', 'age', 'stage')])
    for (a in 1:3) {
      x <- scale(unlist(h[a, whole])); fit <- summary(coxph(y ~ x + age + stage, d[whole, ], eps = 1e-11))
      numbers <- c(numbers, fit$conf.int[1, c(1, 3, 4)], fit$coefficients[1, 5])
    }
    cat(sprintf('%.15g', numbers))";

/// Three classes of tumours, with TCGA's kind of barcodes.
fn matrix(further_samples: &[&str]) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let barcodes = (0..PATIENTS).map(|j| format!("P-{j}-01A"));
    let samples =
        Vec::from_iter(barcodes.chain(further_samples.iter().map(|&name| name.to_owned())));
    let mut text = format!("gene\t{}\n", samples.join("\t"));
    for i in 0..90 {
        let level = |j: usize| if i % 3 == j % 3 { 400.0 } else { 50.0 };
        let cell = |j| format!("\t{:.2}", level(j) * random.random_range(0.5..1.5));
        text += &format!("g{i}{}\n", String::from_iter((0..samples.len()).map(cell)));
    }
    text
}

/// The first class dies soonest. Times are whole months, so many are tied.
fn sheet(headings: &str, [alive, dead]: [&str; 2]) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let line = |j: usize| {
        let time = (-random.random::<f64>().ln() * [4.0, 15.0, 20.0][j % 3]).round();
        let time = if j == 7 { "NA".to_owned() } else { time.to_string() };
        let event = if random.random_bool(0.8) { dead } else { alive };
        let (age, stage) = (random.random_range(40..80), ["I", "II", "III", "NA"][j % 7 / 2]);
        format!("P-{j}\t{time}\t{event}\t{age}\t{stage}\n")
    };
    format!("patient\t{headings}\tage\tstage\n{}", String::from_iter((0..PATIENTS).map(line)))
}

fn run(sheet: &str, arguments: &str) -> Run {
    Run::attempt_with(
        &[("m.tsv", &matrix(&[])), ("sheet", sheet)],
        &format!("{arguments} --classes sheet"),
    )
}

fn usual_sheet() -> String {
    sheet("time\tevent", ["0", "1"])
}

#[test]
fn log_rank_medians_and_adjusted_hazards_agree_with_r() {
    let done = run(&usual_sheet(), "sample-classification --rank-max 4 --covariates age,stage")
        .succeeded();
    assert_mentions(&done.stdout, &["Survival differs between the 3 classes", "at 3 ranks"]);
    assert_mentions(&done.warnings(), &["\"P-7-01A\""]);
    assert_mentions(&done.text("k3/survival.svg"), &["At risk", "log-rank p"]);
    let mut ours = vec![done.summary()["ranks"][1]["logRankP"].as_f64().unwrap()];
    ours.extend(done.table("k3/survival.tsv").numbers("median"));
    let hazards = done.table("k3/hazards.tsv");
    ours.extend(
        (0..3)
            .flat_map(|a| ["hazardRatio", "low", "high", "p"].map(|name| hazards.numbers(name)[a])),
    );

    let r =
        Command::new("Rscript").args(["-e", REFERENCE]).current_dir(&done.folder).output().unwrap();
    let printed = String::from_utf8(r.stdout).unwrap();
    let theirs =
        Vec::from_iter(printed.split_whitespace().map(|number| number.parse::<f64>().unwrap()));
    assert_eq!(ours.len(), theirs.len(), "{}", String::from_utf8_lossy(&r.stderr));
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert!((ours - theirs).abs() <= 1e-6 * theirs, "{ours} against {theirs}");
    }
}

#[test]
fn usual_codings_agree_and_a_doubtful_one_is_never_guessed() {
    let flags = "standard-nmf --rank 3";
    let plain = run(&usual_sheet(), flags).succeeded().text("k3/hazards.tsv");
    for (headings, codes, more) in [
        ("OS_MONTHS\tOS_STATUS", ["0:LIVING", "1:DECEASED"], ""),
        ("futime\tvital_status", ["Alive", "Dead"], ""),
        ("weeks\trelapse", ["FALSE", "TRUE"], "--time-column weeks --event-column relapse"),
    ] {
        let done = run(&sheet(headings, codes), &format!("{flags} {more}")).succeeded();
        assert_eq!(done.text("k3/hazards.tsv"), plain, "{headings}");
    }
    let (coded, censored) =
        (sheet("time\tstatus", ["1", "2"]), sheet("time\tcensored", ["1", "0"]));
    let in_days = usual_sheet()
        .lines()
        .zip(0..)
        .map(|(line, j)| match j {
            0 => "patient\ttime\tevent\n".to_owned(),
            _ => format!(
                "{}\t{}{}\t1\n",
                line.split('\t').next().unwrap(),
                ["", "1,"][j % 2],
                100 + j
            ),
        })
        .collect::<String>();
    run(&in_days, &format!("{flags} --time-column time"))
        .assert_refused(&["\"1,101\"", "thousands"]);
    let unasked = run(&coded, flags).succeeded();
    assert_mentions(&unasked.warnings(), &["Survival was not compared"]);
    assert!(!unasked.path("k3/hazards.tsv").exists());
    run(&coded, &format!("{flags} --event-column status")).assert_refused(&["\"2\"", "not plain"]);
    run(&censored, &format!("{flags} --time-column time --event-column censored"))
        .assert_refused(&["not plain"]);
    run(&usual_sheet(), &format!("{flags} --time-column age")).assert_refused(&["--event-column"]);
}

#[test]
fn a_patient_with_two_samples_counts_once() {
    let files = [("m.tsv", &*matrix(&["P-3-11A"])), ("sheet", &usual_sheet())];
    let done = Run::attempt_with(&files, "standard-nmf --rank 3 --classes sheet").succeeded();
    assert_mentions(&done.warnings(), &["counts once", "\"P-3-11A\""]);
    let followed: f64 = done.table("k3/survival.tsv").numbers("samples").iter().sum();
    assert_eq!(followed, PATIENTS as f64 - 1.0);
}

#[test]
fn a_column_of_patients_joins_their_samples_and_normal_tissue_comes_last() {
    let line = |line: &str| format!("{}-01A\t{line}\n", line.split('\t').next().unwrap());
    let lines = Vec::from_iter(usual_sheet().lines().map(line));
    let sheet = lines.concat() + &lines[4].replace("P-3-01A", "P-3-00-normal");
    let files = [("m.tsv", &*matrix(&["P-3-00-normal"])), ("sheet", &sheet)];
    let done = Run::attempt_with(&files, "standard-nmf --rank 3 --classes sheet").succeeded();
    assert_mentions(&done.warnings(), &["counts once", "1 sample: \"P-3-00-normal\""]);
}

#[test]
fn the_living_may_have_their_time_in_another_column_but_must_have_one() {
    let split = |line: &str| match Vec::from_iter(line.split('\t'))[..3] {
        [patient, time, "Dead"] => format!("{patient}\tDead\t{time}\t'--\n"),
        [patient, time, _] => format!("{patient}\tAlive\t'--\t{time}\n"),
        _ => unreachable!(),
    };
    let lines = String::from_iter(sheet("t\te", ["Alive", "Dead"]).lines().skip(1).map(split));
    let with = |last: &str, flags| {
        run(&format!("patient\tvital_status\tdays_to_death\t{last}\n{lines}"), flags)
    };
    let plain = run(&usual_sheet(), "standard-nmf --rank 3").succeeded();
    let joined = with("days_to_last_follow_up", "standard-nmf --rank 3").succeeded();
    assert_eq!(joined.text("k3/hazards.tsv"), plain.text("k3/hazards.tsv"));
    with("other", "standard-nmf --time-column days_to_death")
        .assert_refused(&["only patients with the event"]);
}

#[test]
fn cluster_does_not_reproduce_against_its_known_classes() {
    let classes = |class: fn(usize) -> usize| {
        format!(
            "patient\tclass\n{}",
            String::from_iter((0..PATIENTS).map(|j| format!("P-{j}\tc{}\n", class(j))))
        )
    };
    let fit = run(&classes(|j| j % 3), "sample-classification --rank 3").succeeded();
    let reproducing = |class| {
        let done = run(&classes(class), &format!("projection --basis {}", fit.path("").display()));
        let table = done.succeeded().table("reproduction.tsv");
        table.column("reproduces").iter().filter(|&&holds| holds == "true").count()
    };
    assert_eq!([reproducing(|j| j % 3), reproducing(|_| 0)], [3, 1]);
}

#[test]
fn projection_and_gfa_compare_survival_too() {
    let fit = run(&usual_sheet(), "sample-classification --rank 3").succeeded();
    let basis = fit.path("k3/model.json");
    let projected =
        run(&usual_sheet(), &format!("projection --basis {}", basis.display())).succeeded();
    assert_eq!(projected.text("survival.tsv"), fit.text("k3/survival.tsv"));
    let gfa = run(&usual_sheet(), "gfa --chains 2").succeeded();
    let least = |table: Table| table.numbers("q").into_iter().fold(1.0, f64::min);
    assert!(least(gfa.table("hazards.tsv")) < 0.05);
    assert_mentions(&gfa.stdout, &["Survival goes with"]);
}
