//! The words by which tools and people mark what is neither a gene nor a sample.
//!
//! They are compared in lower case, with letters and digits only.

/// Headings of a column of gene names.
const LABELS: &str = "gene genes geneid genename genesymbol id ids idref name names symbol probe \
    probeid probeset probesetid feature featureid entrez entrezid entrezgene entrezgeneid \
    index uid ncbi";

/// Headings of what describes a gene.
const MEASURES: &str = "basemean log2foldchange logfc logcpm aveexpr lfcse pvalue padj adjpval fdr \
    description gweight gorder gccontent chr chrom chromosome chromosomename seqname seqnames \
    strand";

/// These could be time points, so they count only beside a chromosome or a strand.
const POSITIONS: &str = "start end stop width chromstart chromend startposition endposition";
const PLACES: &str = "chr chrom chromosome chromosomename seqname seqnames strand";

const DESIGN: &str = "group class condition batch sample replicate";
const TOTALS: &str = "total totals grandtotal sum";
const AVERAGES: &str = "mean average avg";

/// Rows that STAR, older HTSeq and Cluster add. HTSeq now starts its own with two underscores.
const TOOL_ROWS: &str = "nunmapped nmultimapping nnofeature nambiguous nofeature ambiguous \
    toolowaqual notaligned alignmentnotunique eweight eorder";

/// An empty corner cell counts too.
pub fn is_label_heading(cell: &[u8]) -> bool {
    // Not just any ending in "id", or Myeloid would be no sample.
    let ends_in_id = match cell {
        [.., before, b'I', b'D' | b'd'] if before.is_ascii_lowercase() => true,
        [.., b'_' | b' ' | b'.', b'i' | b'I', b'd' | b'D'] => true,
        _ => false,
    };
    ends_in_id || letters(cell).is_empty() || is_among(LABELS, cell)
}

/// Whether `heading`, one of `headings`, stands over something other than a sample.
pub fn is_annotation_heading<'a>(
    heading: &[u8],
    mut headings: impl Iterator<Item = &'a [u8]>,
) -> bool {
    !letters(heading).is_empty() && is_label_heading(heading)
        || memchr::memmem::find(&letters(heading), b"length").is_some()
        || is_among(MEASURES, heading)
        || is_among(POSITIONS, heading) && headings.any(|other| is_among(PLACES, other))
}

pub fn is_total_heading(heading: &[u8]) -> bool {
    is_among(TOTALS, heading) || is_among(AVERAGES, heading)
}

/// No name, or a heading's word: a row of totals, or a second line of the header.
pub fn is_odd_name(label: &str) -> bool {
    label.len() < 16
        && !label.bytes().any(|byte| byte.is_ascii_digit())
        && (label.is_empty()
            || is_among(LABELS, label.as_bytes())
            || is_among(DESIGN, label.as_bytes()))
}

/// Such as 2-Sep or 2024-09-02, which is what a spreadsheet makes of SEPT2.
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
