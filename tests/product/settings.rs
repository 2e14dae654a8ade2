//! The server's settings: from flags, the environment and a file.

use std::process::Command;

use crate::support::server::Server;
use crate::support::{BINARY, assert_mentions};

fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn flag_beats_variable_beats_file() {
    let config = file("public-url = \"https://file.example/\"\nmax_upload_mb = 1\npublic = true\n");
    let path = config.path().to_str().unwrap();
    let variable = ("BIONMF_PUBLIC_URL", "https://variable.example");
    for (server, expected) in [
        (Server::start_in(&[("BIONMF_CONFIG", path)], &[]), "file"),
        (Server::start_in(&[variable], &["--config", path]), "variable"),
        (
            Server::start_in(
                &[variable],
                &["--config", path, "--public-url", "https://flag.example"],
            ),
            "flag",
        ),
    ] {
        assert_mentions(
            &server.get("/soap?wsdl").text(),
            &[&format!("https://{expected}.example/soap")],
        );
        assert_eq!(server.post("/matrices", &[], "1\t2\n".repeat(300_000)).status, 413);
    }
}

#[test]
fn bad_setting_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    for (text, words) in [
        ("slurm-partion = \"a\"", "did you mean `slurm-partition`"),
        ("jobs = 0", "invalid value '0' for '--jobs"),
        ("runner = [\"mpi\"]", "runner takes a string"),
        ("\njobs = two", "line 2"),
        ("slurm-time = 5", "need --runner slurm"),
        ("processes = 4", "--processes needs --runner"),
    ] {
        let (config, mut serve) = (file(text), Command::new(BINARY));
        let output = serve
            .current_dir(&folder)
            .args(["serve", "--listen", "127.0.0.1:0", "--config"])
            .arg(config.path())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{text}");
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &[words]);
    }
}

#[test]
fn bash_completes_each_analysis_and_its_flags() {
    let script = format!(
        "source <({BINARY} completions bash); COMP_WORDS=(bionmf run psmf --max-f); COMP_CWORD=3; \
         _bionmf bionmf --max-f psmf; echo \"${{COMPREPLY[@]}}\""
    );
    let output = Command::new("bash").args(["-c", &script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--max-factors-per-gene\n");
}
