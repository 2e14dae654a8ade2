//! Mutational signatures, found and assigned. The example's tumours have Made1 to Made4.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;

use crate::support::data::{example_file, table};
use crate::support::server::Server;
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
fn a_vcf_is_counted_by_the_genome_that_is_named_and_a_server_opens_no_such_path() {
    let vcf = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n\
               chr1\t3\t.\tG\tA\t.\t.\t.\nchr1\t5\t.\tA\tAT\t.\t.\t.\n";
    let catalogue = example_file("catalogue.tsv");
    let files = [("m.tsv", vcf), ("known", &catalogue), ("g.txt", ">1\nACGTAC\n")];
    let flags = "signature-assignment --catalogue known";
    Run::attempt_with(&files, flags).assert_refused(&["VCF", "--genome"]);
    let server = Server::start();
    for place in [String::new(), format!("--server {}", server.url)] {
        let done =
            Run::attempt_with(&files, &format!("{flags} --genome g.txt {place}")).succeeded();
        assert_eq!(done.table("samples.tsv").column("sample"), ["m"]);
        assert_mentions(&done.warnings(), &["Counted 1 substitution", "1 indel"]);
    }
    let folder = tempfile::tempdir().unwrap();
    let genome = folder.path().join("g.fa");
    std::fs::write(&genome, files[2].1).unwrap();
    let fields = format!(
        "<text>{vcf}</text><readOptions><genome>{}</genome></readOptions>",
        genome.display()
    );
    server.fault("uploadMatrix", &fields, "badFile");
}

#[test]
fn range_grows_to_many_signatures_and_gives_exposures_in_the_catalogues_names() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut known = DMatrix::from_fn(48, 20, |_, _| random.random::<f64>().powi(6));
    known.column_iter_mut().for_each(|mut signature| signature /= signature.sum());
    let exposures = DMatrix::from_fn(15, 90, |_, _| 600.0 * f64::from(random.random_bool(0.2)));
    let means = known.columns(0, 15) * exposures;
    let counts = table(48, 90, |i, j| random.sample(Poisson::new(1e-9 + means[(i, j)]).unwrap()));
    let catalogue = table(48, 19, |i, a| known[(i, a + 1)]);
    let done = run(&counts, &catalogue, "signatures --runs 8").succeeded();
    assert_mentions(&done.stdout, &["The mutations hold 15 signatures"]);
    assert_eq!(done.table("stable-signatures.tsv").matrix().ncols(), 15);
    let named = done.table("catalogue/h.tsv");
    let names = named.column("signature");
    assert_eq!((names.len(), names.iter().filter(|name| name.ends_with("(new)")).count()), (15, 1));
}

#[test]
fn opportunities_undo_what_a_panel_did_to_the_counts() {
    let (mutations, catalogue) = (example_file("mutations.tsv"), example_file("catalogue.tsv"));
    let factor = |channel: &str| if channel.ends_with('G') { 6 } else { 1 };
    let of_panel = each_line(&mutations, |at, cells| {
        let scaled = |cell: &&str| format!("\t{}", factor(cells[0]) * cell.parse::<u32>().unwrap());
        if at == 0 {
            cells.join("\t")
        } else {
            cells[0].to_owned() + &String::from_iter(cells[1..].iter().map(scaled))
        }
    });
    let rows = Vec::from_iter(
        mutations.lines().skip(1).map(|line| [0, 2, 6].map(|at| &line[at..=at]).concat()),
    );
    let line = |row: &String| format!("{row}\t{}\t100\n", 0.5 * f64::from(factor(row)));
    let opportunities = String::from_iter(BTreeSet::from_iter(rows.iter().map(line)));
    let attempt = |header: &str, flags: &str| {
        let table = format!("context\t{header}\n{opportunities}");
        let files = [("m.tsv", &*of_panel), ("known", &catalogue), ("o.tsv", &table)];
        Run::attempt_with(&files, &format!("signature-assignment --catalogue known {flags}"))
    };
    assert_mentions(&attempt("", "--exomes none").succeeded().warnings(), &["poorly"]);
    let done = attempt("panel\tGenome", "--opportunities o.tsv").succeeded();
    assert_mentions(&done.stdout, &["Found 4 of"]);
    assert!(!done.warnings().contains("poorly"));
    attempt("a\tb", "--opportunities o.tsv").assert_refused(&["headed genome"]);
    attempt("", "--always-allowed made1,SBS5").assert_refused(&["\"SBS5\""]);
}

#[test]
fn exomes_are_noticed_and_the_figure_is_grouped_by_the_sheet() {
    let (mutations, catalogue) = (example_file("mutations.tsv"), example_file("catalogue.tsv"));
    // An exome has about two and a half times the share of CpG, and half that of ATA, TTA and TTT.
    let factor = |name: &str| match &*[0, 2, 6].map(|at| &name[at..=at]).concat() {
        context if context.ends_with("CG") => 2.6,
        "ATA" | "TTA" | "TTT" | "ATT" | "CTA" => 0.5,
        context if context.starts_with('A') => 0.85,
        _ => 1.15,
    };
    let exomes = each_line(&mutations, |at, cells| {
        let scaled =
            |cell: &&str| format!("\t{:.0}", factor(cells[0]) * cell.parse::<f64>().unwrap());
        if at == 0 {
            cells.join("\t")
        } else {
            cells[0].to_owned() + &String::from_iter(cells[1..].iter().map(scaled))
        }
    });
    let sheet =
        String::from_iter((1..=60).map(|j| format!("tumour{j}\t{}\n", ["lung", "<skin>"][j % 2])));
    for (counts, is_exome) in [(&mutations, false), (&exomes, true)] {
        let files = [("m.tsv", &**counts), ("known", &catalogue), ("sheet", &sheet)];
        let done =
            Run::attempt_with(&files, "signature-assignment --catalogue known --classes sheet")
                .succeeded();
        assert_eq!(done.warnings().contains("fit an exome"), is_exome);
        assert_mentions(&done.text("exposures.svg"), &[">lung<", ">&lt;skin&gt;<"]);
    }
}

#[test]
fn indels_and_doublets_are_drawn_in_their_usual_colours() {
    for (channels, colours) in [
        (["DEL C 1 0", "INS T 1 0", "DEL MH 5+ 5+"], ["#fdbe6f", "#36a12e", "#62409b"]),
        (["AC_CA", "CC_TT", "TT_GG"], ["#03bdef", "#a2cf63", "#4c0199"]),
    ] {
        let counts = String::from_iter(channels.map(|channel| format!("{channel}\t30\t41\t52\n")));
        let done = Run::done(&format!("type\ta\tb\tc\n{counts}"), "signatures --rank 1 --runs 2");
        assert_mentions(&done.text("k1/signatures.svg"), &colours);
    }
}

#[test]
fn a_long_table_without_zeros_gives_what_the_whole_table_does() {
    let (example, catalogue) = (example_file("mutations.tsv"), example_file("catalogue.tsv"));
    let counts = |at: usize| [at % 2 * (at % 5), usize::from(at.is_multiple_of(4))];
    let whole = each_line(&example, |at, cells| match (at, counts(at)) {
        (0, _) => "channel\ta\tb".to_owned(),
        (_, [a, b]) => format!("{}\t{a}\t{b}", cells[0]),
    });
    let mut long = "sample\tchannel\tcount\n".to_owned();
    for (at, line) in example.lines().enumerate().skip(1) {
        let filled = ["a", "b"].into_iter().zip(counts(at)).filter(|&(_, count)| count > 0);
        long.extend(filled.map(|(sample, count)| format!("{sample}\t{}\t{count}\n", &line[..7])));
    }
    let [whole, long] =
        [whole, long].map(|text| run(&text, &catalogue, "signature-assignment").succeeded());
    assert_eq!(long.text("exposures.tsv"), whole.text("exposures.tsv"));
}
