//! The Python package's typed function for each analysis.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use bionmf::internals::{ANALYSES, Declaration, Kind, read_options};

use super::{assert_current, flags_where};
use crate::support::in_repository;

const NOTICE: &str = "It is generated: REGENERATE=1 cargo test generated";
const IMPORTS: &str = "from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from ._result import Result
from ._run import run
from ._types import File, Matrix, PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack
";
const OF_THE_COMMAND: &str = "    out: PathLike
    overwrite: bool
    progress: bool
    server: str | None
    server_timeout: str
    label: str
    threads: int
    matrix_name: str | Sequence[str]
";

fn formatted(source: &str) -> String {
    let mut ruff = Command::new(in_repository("target/venv/bin/ruff"));
    ruff.current_dir(in_repository("")).args(["format", "-"]);
    let mut ruff = ruff.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    ruff.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = ruff.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn annotated(option: &Declaration, takes_range: bool) -> String {
    let kind = match &option.kind {
        Kind::Integer { .. } if takes_range && option.name == "rank" => "int | Sequence[int]",
        Kind::Integer { .. } => "int",
        Kind::Number { .. } => "float",
        Kind::Flag => "bool",
        Kind::Choice(choices) => &format!("Literal{choices:?}"),
        Kind::Text => "str | Sequence[str]",
        Kind::File => "File",
        Kind::Model => "Result | PathLike",
        Kind::Matrices => "Matrix | Sequence[Matrix]",
    };
    format!("{}: {kind}", option.flag_name().replace('-', "_"))
}

#[test]
fn functions_are_current() {
    let names = Vec::from_iter(ANALYSES.iter().map(|analysis| analysis.name.replace('-', "_")));
    let reading = String::from_iter(
        read_options().iter().map(|option| format!("    {}\n", annotated(option, false))),
    );
    let mut source = format!(
        "\"\"\"A typed function for each analysis. {NOTICE}\"\"\"\n\n{IMPORTS}\n__all__ = {:?}\n\n\
         class Common(TypedDict, total=False):\n{OF_THE_COMMAND}{reading}",
        Vec::from_iter(BTreeSet::from_iter(&names))
    );
    for (analysis, name) in ANALYSES.iter().zip(&names) {
        let options = analysis.declarations();
        let takes_range = options.iter().any(|option| option.name == "rankMin");
        let parameter = |option| format!("{} | None = None, ", annotated(option, takes_range));
        source += &format!(
            "\ndef {name}(matrix: Matrix, *, {}**common: Unpack[Common]) -> Result:\n    \
             \"\"\"Runs {}.\n\n    `bionmf run {2} --help` explains the options.\n    \"\"\"\n    \
             options = dict(locals())\n    \
             return run(\"{2}\", **options.pop(\"common\"), **options)\n",
            String::from_iter(options.iter().map(parameter)),
            analysis.title,
            analysis.name,
        );
    }
    assert_current("clients/python/bionmf/_analyses.py", &formatted(&source));
}

#[test]
fn kinds_are_current() {
    let source = format!(
        "\"\"\"The options that take data. {NOTICE}\"\"\"\n\nFILE_OPTIONS = {:?}\nMATRIX_OPTIONS = {:?}\n",
        flags_where(|kind| matches!(kind, Kind::File | Kind::Model)),
        flags_where(|kind| matches!(kind, Kind::Matrices)),
    );
    assert_current("clients/python/bionmf/_kinds.py", &formatted(&source));
}
