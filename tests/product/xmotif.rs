//! xMotif, as an analysis and under the flags of the program that it replaces.

use std::fs;
use std::process::Command;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

use crate::enrichment::gene_set;
use crate::support::data::{class_file, normal, table};
use crate::support::server::Server;
use crate::support::{BINARY, Run, Table, assert_mentions};

/// Three classes of 20 samples. In each, its own 20 genes are near `height`, above or below 0.
fn planted(height: f64, seed: u64, transform: fn(f64) -> f64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    table(500, 60, |i, j| {
        let noise = normal(&mut random);
        transform(if height > 0.0 && i / 20 == j / 20 {
            [height, -height][i % 2] + 0.3 * noise
        } else {
            noise
        })
    })
}

/// Checks that the first three motifs are the three classes, each with its genes.
#[track_caller]
fn assert_planted(motifs: &str) {
    for class in 0..3 {
        let names = |letter: char| {
            (1..=20).map(|at| format!("\t{letter}{}", 20 * class + at)).collect::<String>()
        };
        let is_own = |line: &str| {
            line.contains("_20_") && line.contains(&names('g')) && line.ends_with(&names('s'))
        };
        assert!(motifs.lines().take(3).any(is_own), "class {class} in {motifs}");
    }
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("m", &planted(3.0, 1, |x| x));
        folder.write("c", &class_file(&[20; 3]));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Gives standard output and standard error.
    #[track_caller]
    fn xmotif(&self, flags: &str, status: i32) -> [String; 2] {
        let output = Command::new(BINARY)
            .current_dir(&self.0)
            .arg("xmotif")
            .args((!flags.contains("--random-seed")).then_some("--random-seed=1"))
            .args(flags.split(' '))
            .output()
            .unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{flags}: {}", texts[1]);
        texts
    }
}

#[test]
fn planted_motifs_are_found_without_classes_on_any_scale_and_none_in_noise() {
    let motifs = |matrix: String, flags: &str| {
        Run::attempt_with(
            &[("m.tsv", &matrix), ("c", &class_file(&[20; 3]))],
            &format!("xmotif {flags}"),
        )
        .succeeded()
        .text("motifs.tsv")
    };
    let found = motifs(planted(3.0, 1, |x| x), "");
    assert_planted(&found);
    assert_eq!(found, motifs(planted(3.0, 1, f64::exp), ""));
    assert_eq!(
        motifs(planted(0.0, 2, |x| x), "") + &motifs(planted(0.0, 3, |x| x), "--classes c"),
        ""
    );
}

#[test]
fn original_flags_give_motifs_a_classifier_and_its_validation() {
    let folder = Folder::new();
    folder.write("new", &planted(3.0, 2, |x| x).replace("\ng1\t", "\nother\t"));
    let [_, remarks] = folder.xmotif("-g m -c c -n 50 -o out -C -S self -l loo --predict new", 0);
    assert_mentions(&remarks, &["Found 3 motifs", "\"g1\""]);
    assert_planted(&folder.read("out"));
    assert!(["self", "loo"].iter().all(|file| folder.read(file).ends_with("\n# accuracy 60/60\n")));
    let predicted = Table::parse(&folder.read("new.predictions.tsv"));
    assert_eq!(
        predicted.column("predictedClass"),
        [["class1"; 20], ["class2"; 20], ["class3"; 20]].concat()
    );
    let classifier = Table::parse(&folder.read("out.classifier.tsv"));
    let row = classifier.rows.iter().find(|row| row[1..3] == ["class1", "g1"]).unwrap();
    let values = Table::parse(&folder.read("m")).matrix().row(0).into_owned();
    let in_motif = values.columns(0, 20);
    for (cell, expected) in row[3..].iter().zip([
        in_motif.min(),
        in_motif.max(),
        in_motif.mean(),
        (values.variance() * 60.0 / 59.0).sqrt(),
    ]) {
        assert!((cell.parse::<f64>().unwrap() - expected).abs() < 1e-5, "{row:?}");
    }
    let [again, remarks] = folder.xmotif("-x out -g m -c c -l loo", 0);
    assert_eq!(again, folder.read("out"));
    assert_mentions(&remarks, &["optimistic", "60 of 60"]);
}

/// Intensities in samples of unlike level. The first class is so plain that it gives many motifs,
/// and the third so faint and uneven that it gives none.
fn uneven(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let levels = Vec::from_iter((0..60).map(|j| if j < 40 { 0.0 } else { normal(&mut random) }));
    table(400, 60, |i, j| {
        let raised = if i / 40 == j / 20 { [2.2, 1.2, 0.55][j / 20] } else { 0.0 };
        (6.0 + (i % 7) as f64 + levels[j] + raised + 0.5 * normal(&mut random)).exp2()
    })
}

#[test]
fn classifier_covers_a_class_with_no_motif_and_is_steady_on_raw_intensities() {
    let folder = Folder::new();
    folder.write("m", &uneven(1));
    let values = Table::parse(&uneven(2)).matrix();
    folder.write("new", &table(400, 60, |i, j| values[(i, j)] * [0.2, 1.0, 5.0][j % 3]));
    for seed in 1..=5 {
        let flags = format!("-g m -c c -n 60 -o out -C --predict new --random-seed {seed}");
        folder.xmotif(&flags, 0);
        let predicted = Table::parse(&folder.read("new.predictions.tsv"));
        let is_right = |&(j, class): &(usize, &str)| class == format!("class{}", j / 20 + 1);
        let classes = predicted.column("predictedClass").into_iter().enumerate();
        assert!(classes.filter(is_right).count() >= 59, "seed {seed}");
    }
    assert!(!folder.read("out.classifier.tsv").contains("class3"));
    let weights = Table::parse(&folder.read("out.centroids.tsv")).numbers("weight");
    assert!((weights.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    folder.write("logs", &table(400, 60, |i, j| values[(i, j)].log2()));
    let [_, refusal] = folder.xmotif("-g m -c c -n 60 --predict logs", 2);
    assert_mentions(&refusal, &["look like logarithms"]);
}

#[test]
fn without_a_motif_there_is_no_classifier_and_no_accuracy() {
    let folder = Folder::new();
    folder.write("m", &planted(0.0, 3, |x| x));
    let [_, remarks] = folder.xmotif("-g m -c c -n 50 -l loo --predict m", 0);
    assert_mentions(&remarks, &["Found 0 motifs. So there is no classifier."]);
    assert!(!remarks.contains("right for") && !folder.read("loo").contains("accuracy"));
}

#[test]
fn new_samples_on_another_scale_are_warned_of_and_those_at_another_level_are_not() {
    let folder = Folder::new();
    folder.write("alike", &planted(3.0, 2, |x| x + 5.0));
    folder.write("scaled", &planted(3.0, 2, |x| 100.0 * x));
    let [_, remarks] = folder.xmotif("-g m -c c -n 50 --predict alike --predict scaled", 0);
    assert_mentions(&remarks, &["Matrix 2 of --predict has 60 samples much further"]);
    assert_eq!(remarks.matches("much further").count(), 1, "{remarks}");
}

#[test]
fn class_of_one_sample_is_refused_and_one_of_two_is_not() {
    let folder = Folder::new();
    folder.write("one", &class_file(&[20, 20, 19, 1]));
    folder.write("two", &class_file(&[20, 20, 18, 2]));
    let [_, refusal] = folder.xmotif("-g m -c one -n 50", 2);
    assert_mentions(&refusal, &["--class-file has one sample alone in \"class4\";"]);
    folder.xmotif("-g m -c two -n 50", 0);
}

#[test]
fn every_variant_keeps_to_its_rule() {
    let folder = Folder::new();
    let motifs = |flags: &str| folder.xmotif(&format!("-g m -c c -n 60 {flags}"), 0)[0].clone();
    assert_planted(&motifs("-P TTEST -d class"));
    assert_planted(&motifs("-G Stouffers -s search-only-add-class"));
    let sizes = |flags: &str| -> Vec<usize> {
        motifs(&format!("--discriminant-size 14 {flags}"))
            .lines()
            .map(|line| line.split('_').nth(1).unwrap().parse().unwrap())
            .collect()
    };
    let (seeds, ranged) = (sizes("-s none"), sizes("-s gene-range"));
    assert!(seeds.len() > 30 && seeds.iter().all(|&size| size == 14));
    assert!(
        ranged.iter().all(|size| (14..=20).contains(size)) && ranged.iter().any(|&size| size > 14)
    );
}

#[test]
fn pages_keep_names_as_text_with_or_without_a_matrix() {
    let folder = Folder::new();
    folder.write("x", "itemset4_3_4\tblack\tg1\tg2\tg3\tg4\ts1\ts2\ts3\n");
    folder.write("a", &(gene_set("<i>", 1..=5) + &gene_set("rest", 6..=400)));
    folder.write("info", "g1\tA&\"B <s>\t<script>\n");
    for (flags, interval) in [("-x x", false), ("-x x -g m", true)] {
        let [_, remarks] =
            folder.xmotif(&format!("{flags} -a a -I info -u https://example.org/?q= -D pages"), 0);
        assert_eq!(remarks.contains("every annotated gene"), !interval);
        assert_mentions(
            &folder.read("pages/index.html"),
            &["<a href=\"motif1.html\"", "itemset4_3_4"],
        );
        let page = folder.read("pages/motif1.html");
        assert_mentions(
            &page,
            &["https://example.org/?q=A%26%22B%20%3Cs%3E\"", "?q=g2\"", "&lt;i&gt;", "4 of 4"],
        );
        assert!(
            !page.contains("<script>")
                && !page.contains("<s>")
                && page.contains(">from<") == interval
        );
    }
}

#[test]
fn bad_input_is_refused_under_the_flags_that_were_used() {
    let folder = Folder::new();
    folder.write("short", &class_file(&[20, 20, 19]));
    folder.write("x", "itemset1_1_1\tblack\tTP53\ts1\n");
    for (flags, words) in [
        ("-g m -c short", "--class-file gives no class for \"s60\""),
        ("-g m -d class", "needs --class-file"),
        ("-g m -x x", "no gene \"TP53\""),
        ("-g m -c c -o ./c", "is an input"),
        ("-g m -o nowhere/out", "does not exist"),
        ("-g m -c c --discriminant-size 21", "largest class has only 20"),
        ("-x x -a c -u javascript:x", "must start with http"),
        ("-x x -c c -S self", "--gene-expression-file"),
        ("-g m -D pages", "--annotations-file"),
    ] {
        assert_mentions(&folder.xmotif(flags, 2)[1], &[words]);
    }
}

#[test]
fn soap_gives_the_motifs_and_predictions() {
    let server = Server::start();
    let (classes, further) =
        (server.upload_file(&class_file(&[20; 3])), server.upload(&planted(3.0, 2, |x| x)));
    let results = server.results(
        &planted(3.0, 1, |x| x),
        "xmotif",
        &format!("classes={classes} numberIterations=60 predict={further} seed=1"),
    );
    assert_eq!(
        Vec::from_iter(results.all("group").iter().map(|group| group.get("sampleCount"))),
        ["20"; 3]
    );
    assert_eq!(results.all("sample")[59].get("cluster"), "3");
}
