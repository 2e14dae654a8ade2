"""One run's tables and models. It keeps their bytes, since a later run may take its folder."""

from collections.abc import Iterator, Mapping
from io import BytesIO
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
        self._tables = _read_files(folder, "*.tsv")
        self._models = _read_files(folder, "model.json") | _read_files(folder, "summary.json")

    def __getitem__(self, name: str) -> pd.DataFrame:
        text = self._tables.get(f"{name.removesuffix('.tsv')}.tsv")
        if text is None:
            raise KeyError(f"there is no table {name}; there are {', '.join(self)}")
        # A label stays as it is, though it be 007 or NA.
        table = pd.read_csv(
            BytesIO(text), sep="\t", dtype={0: str}, keep_default_na=False, na_values=["NA"]
        )
        labels = pd.read_csv(BytesIO(text), sep="\t", usecols=[0], dtype=str, na_filter=False)
        table = table.iloc[:, 1:].set_axis(pd.Index(labels.iloc[:, 0]).map(_unguarded))
        return table.rename(columns=_unguarded)

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".tsv") for name in self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<bionmf.Result: {self.answer}>"

    def _save_as_basis(self, folder: Path) -> Path:
        for name, content in self._models.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder


def _read_files(folder: Path, pattern: str) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _unguarded(label: str) -> str:
    """The files put an apostrophe before a label that a spreadsheet would take for a formula."""
    return label[1:] if label.startswith(("'=", "'+", "'-", "'@")) else label
