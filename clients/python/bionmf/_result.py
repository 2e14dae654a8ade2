"""One run's tables and models. It keeps their bytes, since a later run may take its folder."""

import json
import os
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import pandas as pd

RECOMMENDED = "recommended/"


class ResultWarning(UserWarning):
    """Something to know before you trust a result."""


class Result(Mapping[str, pd.DataFrame]):
    """The tables by name, such as "k3/w". The first column of each is its index.

    `w`, `h` and `clusters` are those of `rank`: the recommended one, or else the one that the
    answer speaks of.
    """

    def __init__(self, folder: Path, summary: dict[str, Any]) -> None:
        self.folder = folder
        self.summary = summary
        self.answer: str = summary["answer"]
        self.warnings: list[str] = summary["warnings"]
        self.verdict: Literal["clear", "borderline", "none"] | None = summary.get("verdict")
        self.supported_ranks: list[int] = summary.get("supportedRanks", [])
        self.recommended_rank: int | None = summary.get("recommendedRank")
        self.rank: int | None = summary.get("groupsRank")
        self._tables = _read_files(folder, "*.tsv")
        self._models = _read_files(folder, "model.json") | _read_files(folder, "summary.json")
        self._layouts = json.loads(_read_files(folder, "tables.json").get("tables.json", "{}"))

    @property
    def w(self) -> pd.DataFrame:
        """Genes by factors."""
        return self.featured("w")

    @property
    def h(self) -> pd.DataFrame:
        """Factors by samples."""
        return self.featured("h")

    @property
    def clusters(self) -> pd.Series:
        """Each sample's cluster, from 1. A sample with none has <NA>."""
        numbers = pd.to_numeric(self.featured("clusters")["cluster"], errors="coerce")
        return numbers.astype("Int64")

    def featured(self, name: str) -> pd.DataFrame:
        """Gives a table of `rank`, or else the one of this name outside any folder."""
        in_folder = f"k{self.rank}/{name}"
        return self[in_folder if f"{in_folder}.tsv" in self._tables else name]

    def __getitem__(self, name: str) -> pd.DataFrame:
        file = f"{name.removesuffix('.tsv')}.tsv"
        if file in self._layouts:
            file = file.replace(RECOMMENDED, f"k{self.rank}/")
        text = self._tables.get(file)
        if text is None:
            raise KeyError(f"there is no table {name}; there are {', '.join(self)}")
        runs = self._layouts.get(file, {}).get("types", [])
        kinds = ["label", *[kind for kind, count in runs for _ in range(count)][1:]]
        # A label stays as it is, though it be 007 or NA.
        readers: dict[str, Any] = {"label": _unguarded, "text": _text}
        converters = {at: readers[kind] for at, kind in enumerate(kinds) if kind in readers}
        table = pd.read_csv(BytesIO(text), sep="\t", converters=converters)
        return table.set_index(table.columns[0]).rename(columns=_unguarded)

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


def load(folder: str | os.PathLike[str]) -> Result:
    """Reads the result folder of any earlier job."""
    path = Path(folder).absolute()
    return Result(path, json.loads((path / "summary.json").read_bytes()))


def _read_files(folder: Path, pattern: str) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob(pattern) if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_bytes() for name, path in named.items() if RECOMMENDED not in name}


def _text(cell: str) -> str | None:
    return None if cell == "NA" else _unguarded(cell)


def _unguarded(label: str) -> str:
    """The files put an apostrophe before a label that a spreadsheet would take for a formula."""
    return label[1:] if label.startswith(("'=", "'+", "'-", "'@")) else label
