//! Readers of users' files and writers of result files, one file a format.

mod annotations;
mod bundle;
mod checksum;
mod cls;
mod companions;
mod delimited;
mod gene_sets;
pub mod genepattern;
pub mod hdf5;
mod hints;
mod importer;
mod joined;
mod lines;
mod market;
pub mod motifs;
mod ontology;
mod options;
mod packing;
mod parsed;
mod pivot;
mod punctuation;
mod rows;
mod sample_files;
mod selection;
mod sheet;
mod sparse_lines;
pub mod table;
#[cfg(test)]
mod tests;
mod text;
mod workbook;

pub use annotations::{Annotations, Numbered};
pub use bundle::{files_of_matrix, open};
pub use checksum::sha256;
pub use cls::ClsLabels;
pub use hints::{is_barcode, why_no_counts};
pub use importer::Importer;
pub use joined::{JOINED_HEADINGS, JoinedCells};
pub use lines::MAX_LINE_BYTES;
pub use ontology::{Ontology, Term};
pub use options::{ReadOptions, read_options};
pub use packing::{MAX_PACKING_RATIO, MAX_UNPACKED_BYTES};
pub use rows::{cell, each_row, heading, other_fields, widest};
pub use sheet::{JoinedSheet, SheetHints, read_sheet};
pub use text::MAX_TEXT_BYTES;
