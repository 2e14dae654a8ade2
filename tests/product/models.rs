//! Models that 0.2.0 wrote still give the answers that 0.2.0 gave with them.
//!
//! The fixture is never made again. Each of its folders has a model, and the table that 0.2.0 got
//! from it for the fixture's new samples.

use std::fs::{self, File};
use std::process::Command;

use crate::support::{BINARY, Table, in_repository};

#[test]
fn every_analysis_model_of_format_2_gives_new_samples_what_it_gave() {
    let folder = tempfile::tempdir().unwrap();
    let fixture = File::open(in_repository("tests/fixtures/models-format-2.zip")).unwrap();
    zip::ZipArchive::new(fixture).unwrap().extract(&folder).unwrap();
    for (model, arguments, table) in [
        ("classes", "projection new-intensities.tsv", "h.tsv"),
        ("classes-of-counts", "projection new-counts.tsv", "h.tsv"),
        ("folded", "projection new-counts.tsv", "h.tsv"),
        ("biclusters", "projection new-intensities.tsv", "h.tsv"),
        ("programs", "projection new-counts.tsv", "h.tsv"),
        ("gfa", "gfa new-intensities.tsv new-counts.tsv", "predicted/1.tsv"),
        ("gfa", "gfa new-intensities.tsv new-counts.tsv", "predicted/2.tsv"),
    ] {
        let mut command = Command::new(BINARY);
        command.current_dir(&folder).arg("run").args(arguments.split(' '));
        command.args(["--basis", model, "--seed", "1", "--out", "out", "--overwrite"]);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let [expected, found] = [model, "out"].map(|result| {
            let text = fs::read_to_string(folder.path().join(result).join(table)).unwrap();
            Table::parse(&text).matrix()
        });
        // A projection stops within 1e-6 of its objective, which leaves about 1e-3 in H.
        let difference = (found - &expected).norm() / expected.norm();
        assert!(difference < 2e-3, "{model}, {table}: {difference}");
    }
}
