//! The commands of the tutorial and of the analyses' pages, run as they stand.

use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, in_repository};

#[test]
fn tutorial_works_as_pasted() {
    assert_works_as_pasted("tutorial");
}

#[test]
fn each_analysis_has_a_page_that_works_as_pasted() {
    let pages = "sample-classification standard-nmf biclustering projection consensus-nmf \
                 two-sided-test psmf xmotif enrichment gfa gene-programs signatures";
    for page in pages.split_whitespace() {
        assert_works_as_pasted(page);
    }
}

fn assert_works_as_pasted(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(in_repository("examples"), folder.path().join("examples")).unwrap();
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let page = std::fs::read_to_string(in_repository(&format!("docs/{page}.md"))).unwrap();
    let blocks: Vec<&str> =
        page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!blocks.is_empty());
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
        let printed = String::from_utf8(output.stdout).unwrap();
        let [got, expected] = [&printed, shown].map(|text| Vec::from_iter(text.split_whitespace()));
        let all_agree = got.iter().zip(&expected).all(|(got, expected)| agree(got, expected));
        assert!(got.len() == expected.len() && all_agree, "{command} printed:\n{printed}");
    }
}

/// On another instruction set, a weight or a large count of genes may differ a little. So a number
/// may be off by 2%, which holds a count below 50 exactly, and all else must be the same.
fn agree(got: &str, expected: &str) -> bool {
    let number = |word: &str| word.trim_end_matches([',', '.', ';', '%', ')']).parse::<f64>();
    match (number(got), number(expected)) {
        (Ok(got), Ok(expected)) => (got - expected).abs() <= 0.02 * expected.abs(),
        _ => got == expected,
    }
}
