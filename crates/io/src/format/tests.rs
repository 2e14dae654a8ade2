//! The formats of the field and their packings. Plain tables have tests of their own.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Importer, ReadOptions};
use crate::error::{Code, Error, Result};
use crate::matrix::{Labels, StoredMatrix};

pub fn read_with(bytes: &[u8], given: &[(&str, &str)]) -> Result<StoredMatrix> {
    let given = given.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let (options, scratch) = (ReadOptions::declare().parse(&given)?, std::env::temp_dir());
    Importer { options, ..Importer::new(&scratch) }.stream(bytes, None, tempfile::tempfile()?)
}

/// Labels and values, as one line of text.
pub fn shown(matrix: Result<StoredMatrix>) -> String {
    let matrix = matrix.unwrap();
    let mut rows = Vec::new();
    let visit = |_, row: &[f32]| {
        rows.push(row.to_vec());
        Ok(())
    };
    matrix.scan_all(visit).unwrap();
    let Labels { rows: genes, columns: samples } = matrix.labels().unwrap();
    let join = |labels: Option<Vec<String>>| labels.map_or("-".into(), |labels| labels.join("|"));
    format!("{} x {} {rows:?}", join(genes), join(samples))
}

pub fn read(text: &str) -> String {
    shown(read_with(text.as_bytes(), &[]))
}

pub fn refusal(text: &str) -> Error {
    read_with(text.as_bytes(), &[]).err().unwrap_or_else(|| panic!("{text:?} gave {}", read(text)))
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A cell that starts with `<` is a cell's own XML.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    let cell = |text: &str| match text.parse::<f64>() {
        _ if text.starts_with('<') => text.to_owned(),
        _ if text.is_empty() => "<c/>".to_owned(),
        Ok(_) => format!("<c><v>{text}</v></c>"),
        Err(_) => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    let row = |line: &str| format!("<row>{}</row>", line.split('\t').map(cell).collect::<String>());
    let each = |part: fn(usize) -> String| (1..=sheets.len()).map(part).collect::<String>();
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let book = format!(
        "<workbook xmlns:r=\"{kind}\"><sheets>{}</sheets></workbook>",
        each(|at| format!("<sheet name=\"Sheet{at}\" r:id=\"r{at}\"/>"))
    );
    let links = each(|at| {
        format!(
            "<Relationship Id=\"r{at}\" Type=\"KIND/worksheet\" Target=\"worksheets/sheet{at}.xml\"/>"
        )
    });
    let mut files = vec![
        (
            "_rels/.rels".to_owned(),
            format!(
                "<Relationships><Relationship Id=\"r\" Type=\"{kind}/officeDocument\" Target=\"xl/workbook.xml\"/></Relationships>"
            ),
        ),
        ("xl/workbook.xml".to_owned(), book),
        (
            "xl/_rels/workbook.xml.rels".to_owned(),
            format!("<Relationships>{}</Relationships>", links.replace("KIND", kind)),
        ),
    ];
    for (at, sheet) in (1..).zip(sheets) {
        let rows: String = sheet.lines().map(row).collect();
        files.push((
            format!("xl/worksheets/sheet{at}.xml"),
            format!("<worksheet><dimension ref=\"1:9\"/><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    zip(&files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>())
}

const TABLES: [&str; 9] =
    ["plain", "r", "gct-1.2", "gct-1.3", "res", "geo-series-matrix", "featurecounts", "pcl", "cdt"];

/// With tabs. Genes are g0, g1, ... and samples s0, s1, ...; annotations look like values.
fn written(format: &str, rows: &[Vec<f32>]) -> String {
    let (n, m) = (rows.len(), rows[0].len());
    let each =
        |pattern: &str| (0..m).map(|j| pattern.replace('@', &j.to_string())).collect::<String>();
    let (names, sevens) = (each("\ts@"), each("\t7"));
    let (top, before, after) = match format {
        "plain" => (format!("A title\n\ngene{names}"), "@", ""),
        "r" => (names[1..].to_owned(), "@", ""),
        "gct-1.2" => (format!("#1.2\n{n}\t{m}\nName\tDescription{names}"), "@\t12", ""),
        "gct-1.3" => (
            format!("#1.3\n{n}\t{m}\t2\t1\nid\tdose\tplate{names}\nage\t-666\t-666{sevens}"),
            "@\t5\t-666",
            "",
        ),
        "res" => (
            format!("Description\tAccession{}\n{}\n{n}", each("\ts@\t"), each("\tscan@\t")),
            "kinase\t@",
            "\tP",
        ),
        "geo-series-matrix" => (
            format!(
                "!Series_title\tx\n\n!Sample_age{sevens}\n!series_matrix_table_begin\nID_REF{names}"
            ),
            "@",
            "",
        ),
        "featurecounts" => (
            format!("#featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength{names}"),
            "@\t1\t10\t90\t+\t81",
            "",
        ),
        "pcl" => (format!("UID\tNAME\tGWEIGHT{names}\nEWEIGHT\t\t{sevens}"), "@\t33\t1", ""),
        _ => (
            format!(
                "GID\tUID\tNAME\tGWEIGHT{names}\nAID\t\t\t{}\nEWEIGHT\t\t\t{sevens}",
                each("\tARRY@X")
            ),
            "GENE1X\t@\tx\t1",
            "",
        ),
    };
    let line = |(i, row): (usize, &Vec<f32>)| {
        let values: String = row
            .iter()
            .map(|value| format!("\t{}{after}", format!("{value:e}").replace("NaN", "NA")))
            .collect();
        format!("\n{}{values}", before.replace('@', &format!("g{i}")))
    };
    let end = if format == "geo-series-matrix" { "\n!series_matrix_table_end" } else { "" };
    format!("{top}{}{end}\n", rows.iter().enumerate().map(line).collect::<String>())
}

fn labelled(rows: &[Vec<f32>]) -> String {
    let names = |letter: char, count: usize| {
        (0..count).map(|at| format!("{letter}{at}")).collect::<Vec<_>>().join("|")
    };
    format!("{} x {} {rows:?}", names('g', rows.len()), names('s', rows[0].len()))
}

fn matrices() -> impl Strategy<Value = Vec<Vec<f32>>> {
    let value = || prop_oneof![12 => 1e-3..1e6f32, 4 => -9.0..-1e-3f32, 4 => Just(0.0), 1 => Just(f32::NAN)];
    (3..7usize)
        .prop_flat_map(move |m| prop::collection::vec(prop::collection::vec(value(), m), 3..9))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn table_in_any_dialect_reads_back(
        rows in matrices(),
        format in prop::sample::select(&TABLES[..]),
        (separator, mark) in prop::sample::select(&[("\t", "."), ("\t", ","), (";", ","), (",", "."), (" ", ".")][..]),
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        quoted: bool,
        packing in 0..6,
    ) {
        // Spaces cannot show an empty cell.
        let separator = if separator == " " && ["res", "pcl", "cdt"].contains(&format) { "\t" } else { separator };
        let text = written(format, &rows);
        let cell = |cell: &str| match cell.parse::<f32>() {
            Ok(_) => cell.replace('.', mark),
            Err(_) if quoted || cell.contains(' ') => format!("\"{cell}\""),
            Err(_) => cell.to_owned(),
        };
        let saved: String = text.lines().map(|line| line.split('\t').map(cell).collect::<Vec<_>>().join(separator) + ending).collect();
        let bytes = match packing {
            0 => gzip(&saved),
            1 => zip(&[("m.txt", saved.as_bytes()), ("__MACOSX/._m.txt", b"")]),
            2 => format!("\u{feff}{saved}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            3 => gzip(workbook(&[&text])),
            _ => saved.clone().into_bytes(),
        };
        let matrix = read_with(&bytes, &[]).map_err(|error| TestCaseError::fail(format!("{error}\n{saved}")))?;
        prop_assert!(packing == 3 || TABLES[..2].contains(&format) || matrix.description().format == format);
        prop_assert_eq!(shown(Ok(matrix)), labelled(&rows), "{}", saved);
    }

    #[test]
    fn ten_x_folder_reads_back(rows in matrices(), turned: bool) {
        let (n, m) = (rows.len(), rows[0].len());
        let cells = (0..m).flat_map(|j| (0..n).rev().map(move |i| (i, j))).filter(|&(i, j)| rows[i][j] != 0.0);
        let pair = |i: usize, j: usize| if turned && n != m { format!("{j} {i}") } else { format!("{i}  {j}") };
        let entries: Vec<String> = cells.map(|(i, j)| format!("{} {}\n", pair(i + 1, j + 1), rows[i][j])).collect();
        let matrix = format!("%%MatrixMarket matrix coordinate real general\n%\n{} {}\n{}", pair(n, m), entries.len(), entries.concat());
        let genes: String = (0..n).map(|i| format!("g{i}\tsymbol\n")).collect();
        let barcodes: String = (0..m).map(|j| format!("s{j}\r\n")).collect();
        let archive = zip(&[("a/x_barcodes.tsv", barcodes.as_bytes()), ("a/x_features.tsv.gz", &gzip(genes)), ("a/x_matrix.mtx.gz", &gzip(matrix))]);
        prop_assert_eq!(shown(read_with(&archive, &[])), labelled(&rows));
    }

    #[test]
    fn any_text_is_read_or_refused(
        start in prop::sample::select(&["", "#1.2\n", "#1.3\n1\t1\t", "%%MatrixMarket matrix array real symmetric\n"][..]),
        text in "[a1.,;#\"\t\n\r -]{0,40}",
    ) {
        if let Err(error) = read_with(format!("{start}{text}").as_bytes(), &[]) {
            prop_assert!(error.is_refusal(), "{}", error);
        }
    }
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, code: Code, words: &str) {
    let error = read_with(bytes.as_ref(), &[]).err().expect("a refusal");
    assert!(error.code == code && error.message.contains(words), "{error:?}");
}

fn remarks(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes.as_ref(), &[]).unwrap().description().remarks().join("\n")
}

#[test]
fn matrix_market_has_arrays_patterns_and_symmetry() {
    for (kind, body, values) in [
        ("array real general", "2 2\n1\n2\n3\n4", "[[1.0, 3.0], [2.0, 4.0]]"),
        ("array integer symmetric", "2 2\n1\n2\n3", "[[1.0, 2.0], [2.0, 3.0]]"),
        ("coordinate pattern symmetric", "2 2 1\n2 1", "[[0.0, 1.0], [1.0, 0.0]]"),
        ("coordinate real skew-symmetric", "2 2 1\n2 1 .5", "[[0.0, -0.5], [0.5, 0.0]]"),
        ("coordinate real general", "1 2 2\n1 2 1\n1 2 4", "[[0.0, 5.0]]"),
    ] {
        assert_eq!(
            read(&format!("%%MatrixMarket matrix {kind}\n{body}")),
            format!("- x - {values}")
        );
    }
}

#[test]
fn what_is_cut_short_or_out_of_shape_is_refused() {
    let market = |body: &str| format!("%%MatrixMarket matrix coordinate real general\n{body}");
    assert_refused(market("2 2 3\n1 1 1\n"), Code::BadFile, "ends after 1");
    assert_refused(market("2 2 1\n0 1 1\n"), Code::BadFile, "line 3");
    assert_refused(market("2 2 1\n1 1 1,5\n"), Code::BadFile, "line 3, column 3");
    assert_refused(market("99999999999999999999999 2 1\n"), Code::LimitExceeded, "rows");
    assert_refused(
        "#1.2\n9999999999\t2\nName\tDescription\ta\tb\ng\tx\t1\t2\n",
        Code::LimitExceeded,
        "rows",
    );
    assert_refused("#1.2\n1\t2\nName\ta\tb\ng\t1\t2\n", Code::AmbiguousFile, "firstSampleColumn");
    let series = written("geo-series-matrix", &[vec![1.0, 2.0]]);
    assert_refused(series.replace("!series_matrix_table_end", ""), Code::BadFile, "cut short");
    assert_refused(series.replace("g0\t1e0\t2e0\n", ""), Code::BadFile, "supplementary");
    let packed = gzip(written("plain", &vec![vec![1.0, 2.0]; 900]));
    assert_refused(&packed[..packed.len() - 30], Code::BadFile, "cut short");
    let archive = zip(&[("matrix.mtx", market("2 2 0\n").as_bytes()), ("genes.tsv", b"a\nb\nc\n")]);
    assert_refused(archive, Code::BadFile, "3 genes");
    assert_refused(b"\x89HDF\r\n", Code::BadFile, "HDF5");
}

#[test]
fn what_unpacks_too_far_is_refused() {
    let bomb = gzip(gzip(format!("gene\ta\ng\t1\n{}", "\n".repeat(30_000_000))));
    assert_refused(&bomb, Code::LimitExceeded, "500 times");
    assert_refused(gzip(&bomb), Code::LimitExceeded, "gzipped more than");
    assert_refused(
        workbook(&["a\t<c r=\"XFD1048576\"><v>1</v></c>"]),
        Code::LimitExceeded,
        "500 times",
    );
    let (scratch, packed) = (std::env::temp_dir(), gzip("g\t1\n".repeat(1000)));
    let importer = Importer { max_unpacked_bytes: 3000, ..Importer::new(&scratch) };
    assert_eq!(
        importer.stream(&packed[..], None, tempfile::tempfile().unwrap()).err().unwrap().code,
        Code::LimitExceeded
    );
}

#[test]
fn options_pick_the_sheet_the_member_and_the_labels() {
    let [first, second] = ["gene\ta\nx\t1\n", "gene\tb\ny\t<c><f>1+1</f><v>2</v></c>\n"];
    let book = workbook(&[first, second]);
    assert!(remarks(&book).contains("\"Sheet2\""));
    for sheet in ["2", "sheet2"] {
        assert_eq!(shown(read_with(&book, &[("sheet", sheet)])), "y x b [[2.0]]");
    }
    let archive = zip(&[("d/a.tsv", first.as_bytes()), ("d/b.xlsx", &book)]);
    assert_refused(&archive, Code::AmbiguousFile, "`member`");
    assert_eq!(shown(read_with(&archive, &[("member", "b.xlsx")])), "x x a [[1.0]]");
    let gct = written("gct-1.2", &[vec![1.0]]);
    assert_eq!(shown(read_with(gct.as_bytes(), &[("labelColumn", "2")])), "12 x s0 [[1.0]]");
}

#[test]
fn workbook_is_not_guessed_at() {
    assert_refused(
        workbook(&["gene\ta\nx\t<c><f>1+1</f></c>\ny\t1"]),
        Code::BadFile,
        "line 2, column 2 is a formula",
    );
    assert_refused(workbook(&["gene\ta\nx\t1,234\ny\t1"]), Code::AmbiguousFile, "`decimal`");
    assert_refused(
        workbook(&["\n\ngene\ta\tb\nx\t1\t2\ny\t1\thigh\nz\t1\t2"]),
        Code::BadFile,
        "line 5, column 3 (gene \"y\"",
    );
    assert_eq!(
        shown(read_with(&workbook(&["gene\ta\tb\nx\t1.234\t2\ny\t1"]), &[])),
        "x|y x a|b [[1.234, 2.0], [1.0, NaN]]"
    );
}

#[test]
fn remarks_name_what_is_amiss_or_worth_knowing() {
    let of = |rows: usize, columns: usize, value: fn(usize) -> f32| {
        let rows: Vec<Vec<f32>> =
            (0..rows).map(|i| (0..columns).map(|j| value(i * j)).collect()).collect();
        remarks(written("r", &rows))
    };
    assert!(of(20, 5, |x| x as f32).contains("raw counts"));
    assert!(of(20, 5, |x| 5.0 + x as f32 / 10.0).contains("logarithms"));
    assert!(of(20, 5, |x| x as f32 / 10.0 - 2.0).contains("log ratios"));
    assert!(of(5, 300, |x| 40.5 + x as f32).contains("transposed"));
    assert_eq!(of(20, 5, |x| 40.5 + x as f32), "");
    assert!(remarks("id\tENSG1\tENSG2\nA\t1\t2\n").contains("transposed"));
    assert!(remarks("gene\ta\n2-Sep\t1\nTP53\t2\nMYC\t3\n").contains("dates"));
    assert!(
        remarks("#1.2\n5\t1\nName\tDescription\ta\ng\tx\t1\n")
            .contains("declares 5 genes, but holds 1")
    );
    let star =
        remarks("N_unmapped\t9\t8\t7\nN_noFeature\t5\t6\t7\nENSG1\t3\t2\t1\nENSG2\t0\t0\t0\n");
    assert!(star.contains("2 summary rows") && star.contains("one sample"), "{star}");
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, *content).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn files_of_one_sample_each_are_joined_by_gene() {
    let head = "Name\tLength\tTPM\tNumReads\n";
    let a = format!("{head}g1\t90\t0.5\t1\ng2\t80\t0.25\t3\ng3\t70\t0.5\t5\n");
    let b = format!("{head}g2\t80\t2.5\t4\ng1\t90\t1.5\t2\n");
    let mut files: Vec<(&str, &[u8])> = vec![
        ("run/a/quant.sf", a.as_bytes()),
        ("run/a/salmon.log", b"all went well\n"),
        ("run/b/quant.sf", b.as_bytes()),
    ];
    for archive in [zip(&files), tar(&files), gzip(tar(&files))] {
        assert_eq!(
            shown(read_with(&archive, &[])),
            "g1|g2|g3 x a|b [[1.0, 2.0], [3.0, 4.0], [5.0, NaN]]"
        );
        let chosen = read_with(&archive, &[("measure", "tpm"), ("dropSamples", "a")]);
        assert_eq!(shown(chosen), "g1|g2|g3 x b [[1.5], [2.5], [NaN]]");
    }
    let damaged = a.replace("\t3\n", "\tmany\n");
    files.push(("run/c/quant.sf", damaged.as_bytes()));
    assert_refused(zip(&files), Code::BadFile, "run/c/quant.sf");
}

#[test]
fn antibodies_are_no_genes() {
    let archive = tar(&[
        (
            "matrix.mtx",
            b"%%MatrixMarket matrix coordinate integer general\n2 1 2\n1 1 900\n2 1 4\n",
        ),
        ("features.tsv", b"CD3\tCD3\tAntibody Capture\nE1\tA\tGene Expression\n"),
        ("barcodes.tsv", b"c1\n"),
    ]);
    assert_eq!(shown(read_with(&archive, &[])), "E1 x c1 [[4.0]]");
    assert!(remarks(&archive).contains("Antibody Capture"));
    let chosen = read_with(&archive, &[("featureType", "antibody capture")]);
    assert_eq!(shown(chosen), "CD3 x c1 [[900.0]]");
}

#[test]
fn sheet_of_notes_is_passed_over() {
    let book = workbook(&["Notes\nMade in 2024\n", "gene\ta\tb\nx\t1\t2\ny\t3\t4\n"]);
    assert_eq!(shown(read_with(&book, &[])), "x|y x a|b [[1.0, 2.0], [3.0, 4.0]]");
}

#[test]
fn long_table_of_counts_without_zeros_has_left_them_out() {
    let table = "gene\tcell\tcount\nA\tc1\t1\nA\tc2\t2\nB\tc1\t3\nC\tc1\t4\nC\tc2\t5\n";
    let read = |table: &str| shown(read_with(table.as_bytes(), &[]));
    assert_eq!(read(table), "A|B|C x c1|c2 [[1.0, 2.0], [3.0, 0.0], [4.0, 5.0]]");
    assert!(read(&table.replace("\t5\n", "\t0\n")).contains("[3.0, NaN]"));
    assert!(read(&table.replace("\t5\n", "\tNA\n")).contains("[3.0, 0.0], [4.0, NaN]"));
}
