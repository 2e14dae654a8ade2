//! The column of text that gives each gene a second name: its symbol beside an id, or the reverse.

use std::collections::HashSet;

use super::records::Record;
use super::words::{has_word, is_among, is_blank_name, is_id_heading};

/// Headings that leave it to the cells to show whether they are names.
const NEUTRAL_HEADINGS: &str = "gene genes name names description desc";
const SYMBOL_HEADINGS: &str = "genename genenames externalgenename geneshortname featurename";

#[derive(Clone, Copy)]
pub struct SecondName {
    pub field: usize,
    pub is_symbol: bool,
}

/// Looks among the fields that are `set_aside` for a partner to the field of `labels`. A symbol
/// comes before an id.
pub fn find<'a>(
    lines: &[&Record],
    heading: impl Fn(usize) -> &'a [u8],
    labels: usize,
    set_aside: &[usize],
) -> Option<SecondName> {
    let filled = |field: usize| {
        Vec::from_iter(
            lines.iter().map(|line| line.cell(field)).filter(|cell| !is_blank_name(cell)),
        )
    };
    let mostly = |field: usize, test: fn(&[u8]) -> bool| {
        let cells = filled(field);
        2 * cells.iter().filter(|cell| test(cell)).count() > cells.len()
    };
    let judge = |&field: &usize| {
        let (heading, cells) = (heading(field), filled(field));
        let says_symbol = has_word("symbol symbols", heading) || is_among(SYMBOL_HEADINGS, heading);
        let says_id = is_id_heading(heading) || has_word("geneid ensembl entrez", heading);
        let is_neutral = heading.is_empty() || is_among(NEUTRAL_HEADINGS, heading);
        let are_distinct = 2 * HashSet::<_>::from_iter(&cells).len() > cells.len();
        let are_words = mostly(field, |cell| !cell.contains(&b' '));
        let are_row_numbers = heading.is_empty() && mostly(field, is_whole_number);
        let may_be_names = is_neutral && are_distinct && !are_row_numbers;
        let are_ids = says_id && !says_symbol || mostly(field, is_accession);
        let is_symbol = !are_ids && (says_symbol || mostly(labels, is_accession));
        (are_words && (says_symbol || says_id || may_be_names))
            .then_some(SecondName { field, is_symbol })
    };
    set_aside.iter().filter_map(judge).min_by_key(|second| !second.is_symbol)
}

/// Ids of Entrez are numbers, those of Affymetrix end in "_at", and most others have five digits in
/// a row, as few symbols do.
fn is_accession(cell: &[u8]) -> bool {
    is_whole_number(cell) || cell.ends_with(b"_at") || cell.windows(5).any(is_whole_number)
}

fn is_whole_number(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use crate::format::tests::read_with;
    use crate::matrix::Symbols;

    #[test]
    fn long_table_keeps_the_symbols_but_not_what_describes_the_samples() {
        let line = |at: usize| format!("ENSG0000{0}\tP{1}\ts{1}\tSYM{0}\t{at}\n", at % 3, at / 3);
        let text = format!(
            "gene\tpatient_id\tsample\tsymbol\tcount\n{}",
            String::from_iter((0..9).map(line))
        );
        let matrix = read_with(text.as_bytes(), &[]).unwrap();
        assert_eq!(Symbols::read([&matrix]).unwrap().of("ENSG00002"), "SYM2");
    }

    #[test]
    fn column_of_labels_is_chosen_by_its_heading_or_its_number() {
        let genes = |column: &str| {
            let text = b"id\tSymbol\ts1\ts2\np1\tTP53\t1\t2\np2\tMYC\t3\t4\n";
            read_with(text, &[("labelColumn", column)]).and_then(|matrix| Ok(matrix.names()?.genes))
        };
        assert_eq!(["symbol", "2"].map(|column| genes(column).unwrap()), [["TP53", "MYC"]; 2]);
        for wrong in ["name", "0", "5"] {
            let refusal = genes(wrong).unwrap_err().message;
            assert!(refusal.contains("1 to 4, or one of the headings \"id\""), "{refusal}");
        }
    }

    #[test]
    fn only_a_column_of_names_gives_a_second_name() {
        for (header, first, second, shown, other) in [
            ("id\tSymbol", "p1\tTP53", "p2\tNA", "TP53", Some("TP53")),
            (
                "#1.2\n2\t2\nName\tDescription",
                "ENSG00001\tTP53",
                "ENSG00002\tMYC",
                "TP53",
                Some("TP53"),
            ),
            ("gene\tEntrez_Gene_Id", "TP53\t7157", "MYC\t4609", "TP53", Some("7157")),
            ("id\tdescription", "1_at\ttumour protein", "2_at\ta kinase", "1_at", None),
            ("id\tbiotype", "ENSG00001\tlncRNA", "ENSG00002\tmiRNA", "ENSG00001", None),
        ] {
            let text = format!("{header}\ts1\ts2\n{first}\t1\t2\n{second}\t3\t4\n");
            let matrix = read_with(text.as_bytes(), &[]).unwrap();
            let (symbols, genes) =
                (Symbols::read([&matrix]).unwrap(), matrix.names().unwrap().genes);
            let found = (symbols.of(&genes[0]), symbols.names_of(&genes[0]).nth(1));
            assert_eq!(found, (shown, other), "{header}");
        }
    }
}
