//! The options of the reader.

use crate::options::{Declaration, Kind};

/// Each overrides one of the reader's guesses.
pub fn read_options() -> Vec<Declaration> {
    vec![
        Declaration::choice(
            "genesIn",
            &["rows", "columns"],
            "With columns, a file that has one line a sample is turned as it is read. Prefer this to `transpose`, which only some analyses have.",
        ),
        Declaration::choice(
            "format",
            &["auto", "table"],
            "With table, a file is read as plain delimited text, whatever format it resembles.",
        ),
        Declaration::choice(
            "separator",
            &["auto", "tab", "semicolon", "comma", "space"],
            "What stands between the cells of a line.",
        ),
        Declaration::choice(
            "decimal",
            &["auto", "point", "comma"],
            "The decimal mark. The other mark then groups thousands.",
        ),
        Declaration::new(
            "header",
            Kind::Flag,
            "Whether the table's first line names the samples. Told from the file by default.",
        ),
        Declaration::new(
            "rowLabels",
            Kind::Flag,
            "Whether the first column names the genes. Told from the file by default.",
        ),
        Declaration::integer(
            "labelColumn",
            1,
            1000,
            "The column, from 1, that names the genes, where there are several: 2 takes the symbols of a GCT or of 10x's features.",
        ),
        Declaration::integer(
            "firstSampleColumn",
            1,
            1000,
            "The column, from 1, where the samples begin. Those before it name or describe the \
             genes. Told from the file by default.",
        ),
        Declaration::integer(
            "skipLines",
            0,
            1_000_000,
            "How many lines stand above the table. Titles and comments are found by default.",
        ),
        Declaration::new(
            "encoding",
            Kind::Text,
            "The text's encoding, such as windows-1252. By default UTF-8, or UTF-16 with a byte \
             order mark.",
        ),
        Declaration::new(
            "sheet",
            Kind::Text,
            "A workbook's sheet, by name or by number. By default the first.",
        ),
        Declaration::new(
            "member",
            Kind::Text,
            "The matrix's file, in a zip archive or folder that holds several.",
        ),
    ]
}
