//! The tutorial's commands, run as they stand.

use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, assert_mentions, in_repository};

#[test]
fn tutorial_works_as_pasted() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(in_repository("examples"), folder.path().join("examples")).unwrap();
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let page = std::fs::read_to_string(in_repository("docs/tutorial.md")).unwrap();
    let blocks: Vec<&str> =
        page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(blocks.len() >= 4);
    for step in blocks.iter().flat_map(|block| block.split("$ ").skip(1)) {
        let step = step.replace("\\\n", "");
        let (command, shown) = step.split_once('\n').unwrap();
        let output = Command::new("bash")
            .args(["-ec", command])
            .current_dir(&folder)
            .env("PATH", &path)
            .output()
            .unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        // Numbers may differ a little on another instruction set; the words may not.
        let words: Vec<&str> = shown
            .split_whitespace()
            .filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
            .collect();
        assert_mentions(&String::from_utf8(output.stdout).unwrap(), &words);
    }
}
