//! The words by which tools and people mark what is neither a gene nor a sample.
//!
//! They are compared in lower case, with letters and digits only.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Headings of a column of gene names.
const LABELS: &str = "gene genes geneid genename genesymbol id idref name names symbol probe \
    probeid probeset probesetid feature featureid entrez entrezid entrezgene entrezgeneid \
    index uid ncbi";

/// Headings of what describes a gene.
const ANNOTATIONS: &str = "basemean log2foldchange logfc logcpm aveexpr lfcse pvalue padj \
    adjpval fdr description gweight gorder gccontent chr chrom chromosome chromosomename seqname \
    seqnames strand mzmed mzmin mzmax rtmed rtmin rtmax npeaks rowmz rowretentiontime \
    retentiontime numberofproteins molweightkda molecularweight isopct score contaminant \
    potentialcontaminant nsequences nproteotypicsequences aas mwkda calcpi scoresequesthtsequestht";

/// These headings could be time points, so they count only beside a chromosome or a strand.
const POSITIONS: &str = "start end stop width chromstart chromend startposition endposition";
const PLACES: &str = "chr chrom chromosome chromosomename seqname seqnames strand";

/// A mass and a retention time count only together. Either alone could be a sample: marginal zone,
/// or room temperature.
const PEAKS: [&str; 2] = ["mz mass", "rt rtmin retentiontime"];

/// The test statistics of DESeq2, edgeR and limma, each beside a heading that only its tool writes.
const STATISTICS: [[&str; 2]; 3] = [["stat", "lfcse"], ["f lr", "logcpm"], ["t b", "aveexpr"]];

const DESIGN: &str = "group groups class classes label labels condition batch sample replicate \
    treatment phenotype sex age";
const SAMPLES: &str = "sample samples sampleid file filename run library barcode variable var2 \
    patient subject";
const GENES: &str = "gene genes symbol name names protein proteins probe transcript feature var1";
const KINDS: &str = "type biotype class category family";

/// What a word in a heading says of its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Measure,
    /// The column says how good or how well founded a value is.
    Quality,
    /// The column holds probabilities, if its values bear that out.
    Probability,
    /// The word is part of a phrase that has one of the other meanings.
    Filler,
}

const MEANINGS: [(Meaning, &str); 4] = [
    (
        Meaning::Measure,
        "count counts reads numreads tpm fpkm rpkm cpm intensity lfq ibaq abundance signal value \
         expression expr quantity quant area unstranded stranded mean raw norm normalized \
         normalised",
    ),
    (
        Meaning::Quality,
        "peptides psms coverage stdev stddev stderr sd se sem nbeads evidence logfc",
    ),
    (Meaning::Probability, "p q pv"),
    (
        Meaning::Filler,
        "avg num est expected per gene first second uq unique razor sequence ms bead total log2 \
         max combined spectral",
    ),
];

const TOTALS: &str = "total totals grandtotal sum";
const AVERAGES: &str = "mean average avg";

/// Rows that STAR, older HTSeq and Cluster add. HTSeq now starts its own with two underscores.
const TOOL_ROWS: &str = "nunmapped nmultimapping nnofeature nambiguous nofeature ambiguous \
    toolowaqual notaligned alignmentnotunique eweight eorder";

/// Tells whether a heading stands over genes' names. An empty corner cell counts too.
pub fn is_label_heading(cell: &[u8]) -> bool {
    is_id_heading(cell) || letters(cell).is_empty() || is_among(LABELS, cell)
}

/// Tells whether a heading stands over ids. Not every ending in "id" counts, or Myeloid would be no
/// sample and IDS no gene.
pub fn is_id_heading(cell: &[u8]) -> bool {
    match cell.strip_suffix(b"s").unwrap_or(cell) {
        b"ID" | b"id" => true,
        [.., before, b'I', b'D' | b'd'] if before.is_ascii_lowercase() => true,
        [.., b'_' | b' ' | b'.', b'i' | b'I', b'd' | b'D'] => true,
        _ => false,
    }
}

/// Whether a column of text with this heading has genes' names, though they repeat.
pub fn names_genes(heading: &[u8]) -> bool {
    (is_label_heading(heading) || has_word(GENES, heading))
        && !has_word(KINDS, heading)
        && !names_samples(heading)
}

pub fn names_samples(heading: &[u8]) -> bool {
    has_word(SAMPLES, heading) && !has_word(KINDS, heading)
}

pub fn is_design_word(cell: &[u8]) -> bool {
    is_among(DESIGN, cell)
}

pub fn is_probability_heading(heading: &[u8]) -> bool {
    let words = words(heading);
    let is_spelt_out =
        |pair: &[String]| is_among("p q", pair[0].as_bytes()) && pair[1].starts_with("val");
    has_word("pval pvals pvalue qval qvalue padj fdr detection probability", heading)
        || words.windows(2).any(is_spelt_out)
}

/// Tells whether a heading names a measure, such as TPM or expected_count, and no sample.
pub fn is_measure_heading(heading: &[u8]) -> bool {
    let meanings = Vec::from_iter(words(heading).iter().map(|word| meaning(word)));
    meanings.contains(&Some(Meaning::Measure))
        && meanings.iter().all(|meant| matches!(meant, Some(Meaning::Measure | Meaning::Filler)))
}

/// Tells whether a heading names a quality, such as "Unique peptides", and no sample. SD alone
/// could be a sample.
fn is_quality_heading(heading: &[u8]) -> bool {
    let words = words(heading);
    words.iter().all(|word| meaning(word).is_some())
        && words.iter().any(|word| word.len() > 3 && meaning(word) == Some(Meaning::Quality))
}

/// Some words of measures also name groups of samples, such as a standard diet or RAW cells.
pub fn could_name_a_group(word: &str) -> bool {
    is_among("sd se sem p q pv raw norm cpm area ms max", word.as_bytes())
}

pub fn meaning(word: &str) -> Option<Meaning> {
    static BY_WORD: LazyLock<HashMap<&str, Meaning>> = LazyLock::new(|| {
        MEANINGS
            .iter()
            .flat_map(|&(meant, words)| words.split(' ').map(move |word| (word, meant)))
            .collect()
    });
    BY_WORD.get(word).copied()
}

/// Splits a heading into words in lower case. A capital starts a word only after two small letters,
/// so that iBAQ stays whole.
pub fn words(heading: &[u8]) -> Vec<String> {
    let mut spaced = Vec::with_capacity(heading.len());
    for (at, byte) in heading.iter().enumerate() {
        let follows_small = at >= 2 && heading[at - 2..at].iter().all(u8::is_ascii_lowercase);
        if byte.is_ascii_uppercase() && follows_small {
            spaced.push(b' ');
        }
        spaced.push(byte.to_ascii_lowercase());
    }
    let spaced = String::from_utf8_lossy(&spaced);
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

pub fn has_word(wanted: &str, heading: &[u8]) -> bool {
    words(heading).iter().any(|word| wanted.split(' ').any(|known| known == word))
}

/// The fly has genes called na and nan.
pub fn is_blank_name(cell: &[u8]) -> bool {
    matches!(cell, b"NA" | b"N/A" | b"#N/A" | b"NaN") || cell.iter().all(u8::is_ascii_punctuation)
}

/// Whether `heading`, one of `headings`, stands over something other than a sample.
pub fn is_annotation_heading<'a>(
    heading: &[u8],
    mut headings: impl Iterator<Item = &'a [u8]>,
) -> bool {
    !letters(heading).is_empty() && is_label_heading(heading)
        || memchr::memmem::find(&letters(heading), b"length").is_some()
        || is_among(ANNOTATIONS, heading)
        || heading.eq_ignore_ascii_case(b"m/z")
        || is_quality_heading(heading)
        || [[POSITIONS, PLACES], PEAKS, [PEAKS[1], PEAKS[0]]].iter().chain(&STATISTICS).any(
            |[list, beside]| {
                is_among(list, heading) && headings.any(|other| is_among(beside, other))
            },
        )
}

pub fn is_total_heading(heading: &[u8]) -> bool {
    is_among(TOTALS, heading) || is_among(AVERAGES, heading)
}

/// Tells whether a label is blank or a heading's word, as in a row of totals or a second line of
/// the header.
pub fn is_odd_name(label: &str) -> bool {
    label.len() < 16
        && !label.bytes().any(|byte| byte.is_ascii_digit())
        && (label.is_empty()
            || is_among(LABELS, label.as_bytes())
            || is_among(DESIGN, label.as_bytes()))
}

/// Tells whether a label is a date such as 2-Sep or 2024-09-02, which is what a spreadsheet makes
/// of SEPT2.
pub fn is_date(label: &str) -> bool {
    let is_digits = |part: &str, most: usize| {
        (1..=most).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    match label.split_once('-') {
        Some((day, month)) if is_digits(day, 2) => {
            ["Feb", "Mar", "Apr", "Sep", "Oct", "Nov", "Dec"].contains(&month)
        }
        Some((year, rest)) if is_digits(year, 4) => rest
            .split_once('-')
            .is_some_and(|(month, day)| is_digits(month, 2) && is_digits(day, 2)),
        _ => false,
    }
}

pub fn is_summary_row(label: &str) -> bool {
    // Genes' names mostly have a digit, and this runs on every line.
    !label.bytes().any(|byte| byte.is_ascii_digit())
        && (label.starts_with("__")
            || is_total_heading(label.as_bytes())
            || is_among(TOOL_ROWS, label.as_bytes()))
}

pub fn is_among(words: &str, cell: &[u8]) -> bool {
    let letters = letters(cell);
    words.split(' ').any(|word| word.as_bytes() == letters)
}

fn letters(cell: &[u8]) -> Vec<u8> {
    let kept = cell.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    kept.map(u8::to_ascii_lowercase).collect()
}
