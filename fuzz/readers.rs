//! Any bytes are read as a matrix and as classes, or refused.

#![no_main]

use bionmf::internals::{Importer, SheetHints, read_sheet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let scratch = std::env::temp_dir();
    match Importer::new(&scratch).stream(bytes, None, tempfile::tempfile().unwrap()) {
        Ok(matrix) => {
            assert_eq!(matrix.names().unwrap().genes.len(), matrix.rows());
            matrix.scan_entries(0..matrix.rows(), |_, _| Ok(())).unwrap();
        }
        Err(error) => assert!(error.is_refusal(), "{error}"),
    }
    let names = ["s1", "s2", "s3"].map(String::from);
    if let Err(error) = read_sheet(bytes, &names, SheetHints::default()) {
        assert!(error.is_refusal(), "{error}");
    }
});
