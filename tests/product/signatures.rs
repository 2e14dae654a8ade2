//! Mutational signatures, found and assigned. The example's tumours have Made1 to Made4.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;

use crate::support::data::{example_file, table};
use crate::support::{Run, Table, assert_mentions};

fn run(mutations: &str, catalogue: &str, arguments: &str) -> Run {
    let files = [("m.tsv", mutations), ("known", catalogue)];
    Run::attempt_with(&files, &format!("{arguments} --catalogue known"))
}

fn each_line(text: &str, change: impl Fn(usize, Vec<&str>) -> String) -> String {
    let changed = |(at, line): (usize, &str)| change(at, line.split('\t').collect()) + "\n";
    text.lines().enumerate().map(changed).collect()
}

fn catalogue_without_made1() -> String {
    each_line(&example_file("catalogue.tsv"), |_, cells| {
        [&cells[..1], &cells[2..]].concat().join("\t")
    })
}

#[test]
fn finds_the_planted_ones_beside_a_hypermutated_tumour_and_calls_one_new() {
    let catalogue = example_file("catalogue.tsv");
    let made2 = Vec::from_iter(catalogue.lines().map(|line| line.split('\t').nth(2).unwrap()));
    let mutations = each_line(&example_file("mutations.tsv"), |at, cells| {
        let count = made2[at].parse::<f64>().map(|share| (2e6 * share).round().to_string());
        format!("{}\t{}", cells.join("\t"), count.as_deref().unwrap_or("hyper"))
    });
    let run = run(&mutations, &catalogue_without_made1(), "signatures --rank-max 6 --runs 10")
        .succeeded();
    assert_mentions(&run.stdout, &["The mutations hold 4 signatures", "a new one"]);
    assert_mentions(&run.summary()["preprocessing"].to_string(), &["hyper"]);
    let matches = run.table("k4/matches.tsv");
    let mut known = matches.column("match");
    known.sort_unstable();
    assert_eq!(known, ["Made2", "Made3", "Made4", "new"]);
    let exposures = run.table("k4/h.tsv").matrix();
    assert!(exposures.column(60).max() > 1.9e6);
}

#[test]
fn tumours_that_differ_by_chance_hold_one() {
    let first = example_file("mutations.tsv");
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let means = Table::parse(&first).matrix();
    let alike =
        table(96, 30, |i, _| random.sample::<f64, _>(Poisson::new(1.0 + means[(i, 0)]).unwrap()));
    let run = Run::done(&alike, "signatures --rank-max 3 --runs 10");
    assert_mentions(&run.stdout, &["The mutations hold 1 signature."]);
}

#[test]
fn assignment_gives_the_planted_ones_however_the_channels_are_written() {
    let (mutations, catalogue) = (example_file("mutations.tsv"), example_file("catalogue.tsv"));
    let clean = run(&mutations, &catalogue, "signature-assignment").succeeded();
    assert_mentions(&clean.stdout, &["Found 4 of the catalogue's 12"]);
    let exposures = clean.table("exposures.tsv");
    let [low, estimate, high] = ["low", "mutations", "high"].map(|name| exposures.numbers(name));
    assert!((0..estimate.len()).all(|at| low[at] <= estimate[at] && estimate[at] <= high[at]));
    assert!(low[0] < high[0]);

    // As C>A ACA, and from the last channel to the first.
    let respelled = each_line(&catalogue, |at, cells| {
        let name = cells[0];
        let name = if at == 0 {
            "type".to_owned()
        } else {
            format!("{} {}{}{}", &name[2..5], &name[..1], &name[2..3], &name[6..])
        };
        format!("{name}\t{}", cells[1..].join("\t"))
    });
    let mut lines = Vec::from_iter(respelled.lines());
    lines[1..].reverse();
    let other = run(&mutations, &lines.join("\n"), "signature-assignment").succeeded();
    assert_eq!(other.text("exposures.tsv"), clean.text("exposures.tsv"));
}

#[test]
fn a_catalogue_that_lacks_a_signature_is_said_to_fit_poorly() {
    let run =
        run(&example_file("mutations.tsv"), &catalogue_without_made1(), "signature-assignment")
            .succeeded();
    assert_mentions(&run.warnings(), &["poorly", "\"tumour1\""]);
}

#[test]
fn shares_and_catalogues_of_other_channels_are_refused() {
    let (mutations, catalogue) = (example_file("mutations.tsv"), example_file("catalogue.tsv"));
    run(&catalogue, &catalogue, "signatures").assert_refused(&["number of mutations"]);
    let shorter = Vec::from_iter(catalogue.lines().take(96)).join("\n");
    run(&mutations, &shorter, "signature-assignment").assert_refused(&["T[T>G]T"]);
}

#[test]
fn channels_may_be_columns_but_not_beside_other_columns() {
    let (table, catalogue) =
        (Table::parse(&example_file("mutations.tsv")), example_file("catalogue.tsv"));
    let line = |at: usize| Vec::from_iter(table.rows.iter().map(|row| row[at].as_str())).join("\t");
    let turned = format!("sample\t{}\nfirst\t{}\nbare\t1{}\n", line(0), line(1), "\t0".repeat(95));
    let done = run(&turned, &catalogue, "signature-assignment").succeeded();
    assert_eq!(done.table("samples.tsv").column("fit"), ["good", "too few mutations"]);
    let with_age = each_line(&turned, |at, cells| {
        format!("{}\t{}", cells.join("\t"), ["age", "61", "47"][at])
    });
    run(&with_age, &catalogue, "signature-assignment").assert_refused(&["\"age\""]);
}

#[test]
fn few_mutations_of_peaked_signatures_keep_them_despite_a_stray_count() {
    // Two signatures have nearly all their weight in four channels each, as APOBEC's do.
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut known = DMatrix::from_fn(96, 20, |i, a| match a {
        0 | 1 if i / 4 == a => 1.0,
        0 | 1 => 1e-5,
        _ => random.random::<f64>().powi(2),
    });
    known.column_iter_mut().for_each(|mut signature| signature /= signature.sum());
    let shares = known.columns(0, 3) * DVector::from_column_slice(&[0.5, 0.42, 0.08]);
    for total in [50.0, 100.0, 300.0] {
        let counts = table(96, 40, |i, _| random.sample(Poisson::new(total * shares[i]).unwrap()));
        let catalogue = table(96, 20, |i, a| known[(i, a)]);
        let done = run(&counts, &catalogue, "signature-assignment").succeeded();
        let exposures = done.table("h.tsv").matrix();
        assert!(exposures.rows(0, 2).min() > 0.0, "{total}");
        assert!(exposures.rows(0, 2).sum() > 0.85 * exposures.sum(), "{total}");
        assert!(!done.table("samples.tsv").column("fit").contains(&"poor"), "{total}");
    }
}

#[test]
fn counts_by_strand_are_added_up_to_the_catalogue_and_numbered_channels_get_a_warning() {
    let (mutations, catalogue) = (example_file("mutations.tsv"), example_file("catalogue.tsv"));
    let by_strand = each_line(&mutations, |at, cells| {
        let half = |strand: &str, odd: u32| {
            let counts = cells[1..].iter().map(|cell| (cell.parse::<u32>().unwrap() + odd) / 2);
            counts.fold(format!("{strand}:{}", cells[0]), |line, count| format!("{line}\t{count}"))
        };
        if at == 0 { cells.join("\t") } else { half("T", 0) + "\n" + &half("U", 1) }
    });
    let flags = "signature-assignment --bootstraps 0";
    let [plain, added] =
        [&mutations, &by_strand].map(|text| run(text, &catalogue, flags).succeeded());
    assert_eq!(added.text("h.tsv"), plain.text("h.tsv"));
    assert_mentions(&added.summary()["preprocessing"].to_string(), &["192 channels up to 96"]);

    let [mutations, catalogue] = [mutations, catalogue].map(|text| {
        let name = |at: usize| if at == 0 { "id".to_owned() } else { at.to_string() };
        each_line(&text, |at, cells| format!("{}\t{}", name(at), cells[1..].join("\t")))
    });
    assert_mentions(&run(&mutations, &catalogue, flags).warnings(), &["have no names"]);
}

#[test]
fn lists_of_single_mutations_are_refused_by_name() {
    let maf = "Hugo_Symbol\tReference_Allele\tTumor_Sample_Barcode\tt_depth\nA\tC\tT1\t80\n";
    Run::attempt(maf, "signatures").assert_refused(&["MAF", "Count them"]);
    let vcf = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\nchr1\t7\t.\tT\tA\n";
    Run::attempt(vcf, "signatures").assert_refused(&["VCF", "Count them"]);
}
