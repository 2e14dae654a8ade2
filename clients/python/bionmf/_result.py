"""A result folder, whose tables are read when they are asked for."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd


class Result(Mapping[str, pd.DataFrame]):
    """The tables by name, such as "k3/w". The first column of each is its index."""

    def __init__(self, folder: Path, summary: dict[str, Any]) -> None:
        self.folder = folder
        self.summary = summary
        self.answer: str = summary["answer"]
        self.warnings: list[str] = summary["warnings"]
        self.recommended_rank: int | None = summary.get("recommendedRank")

    def __getitem__(self, name: str) -> pd.DataFrame:
        path = self.folder / f"{name.removesuffix('.tsv')}.tsv"
        if not path.is_file():
            raise KeyError(f"there is no table {name}; there are {', '.join(self)}")
        # A label stays as it is, though it be 007 or NA.
        table = pd.read_csv(path, sep="\t", dtype={0: str}, keep_default_na=False, na_values=["NA"])
        labels = pd.read_csv(path, sep="\t", usecols=[0], dtype=str, na_filter=False).iloc[:, 0]
        table = table.iloc[:, 1:].set_axis(pd.Index(labels).map(_unguarded))
        return table.rename(columns=_unguarded)

    def __iter__(self) -> Iterator[str]:
        paths = sorted(self.folder.rglob("*.tsv"))
        return (path.relative_to(self.folder).with_suffix("").as_posix() for path in paths)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<bionmf.Result: {self.answer}>"


def _unguarded(label: str) -> str:
    """The files put an apostrophe before a label that a spreadsheet would take for a formula."""
    return label[1:] if label.startswith(("'=", "'+", "'-", "'@")) else label
