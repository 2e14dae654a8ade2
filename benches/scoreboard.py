"""What the scores of bulk data, cells and mutations share: running a job, and printing a table."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

BINARY = os.environ.get("BIONMF", Path(__file__).resolve().parent.parent / "target/release/bionmf")
Values: TypeAlias = NDArray[np.float64]
Scores: TypeAlias = dict[str, object]
Case = TypeVar("Case")
Outcome = TypeVar("Outcome")


@contextmanager
def job(
    analysis: str, matrix: Path | pd.DataFrame, *flags: object, seed: int = 1
) -> Iterator[Path]:
    """Gives the result folder, which lasts as long as the block."""
    with tempfile.TemporaryDirectory() as folder:
        path = matrix if isinstance(matrix, Path) else Path(folder, "m.tsv")
        if not isinstance(matrix, Path):
            matrix.to_csv(path, sep="\t", float_format="%.7g")
        out = Path(folder, "out")
        command = [BINARY, "run", analysis, path, "--out", out, "--threads", 1, "--seed", seed]
        words = [str(part) for part in (*command, *flags)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{path}: {done.stderr}")
        yield out


def summary(analysis: str, matrix: Path | Values, *flags: object, seed: int = 1) -> Any:
    if not isinstance(matrix, Path):
        matrix = pd.DataFrame(matrix).add_prefix("s").add_prefix("g", axis=0)
    with job(analysis, matrix, *flags, seed=seed) as out:
        return json.loads((out / "summary.json").read_text())


def on_all_cores(work: Callable[[Case], Outcome], cases: Iterable[Case]) -> list[Outcome]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, cases))


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def name_of(matrix: Path) -> str:
    return matrix.name.removesuffix(".gz").removesuffix(".tsv").removesuffix(".h5ad")


def beside(matrix: Path, ending: str) -> Path:
    return matrix.with_name(f"{name_of(matrix)}.{ending}")


def known_classes(matrix: Path) -> pd.Series:
    """A sample with no known class is left out."""
    sheet = pd.read_csv(beside(matrix, "classes.tsv"), sep="\t", dtype=str)
    return sheet.set_index(sheet.columns[0]).iloc[:, 0].dropna()


def show(title: str, rows: list[Scores], ours: str, baselines: list[str]) -> None:
    """Prints each set, the means, and the set in which `ours` loses most to each baseline."""
    table = pd.DataFrame(rows).set_index("set")
    scores = table.select_dtypes(float)
    halves = {"1st, 3rd, ...": scores.iloc[::2].mean(), "2nd, 4th, ...": scores.iloc[1::2].mean()}
    print(f"\n{title}\n\n{table.to_string(float_format='%.2f')}\n")
    print(pd.DataFrame({"mean": scores.mean(), **halves}).T.to_string(float_format="%.3f"))
    for baseline in baselines:
        gains = scores[ours] - scores[baseline]
        print(f"Worst against {baseline}: {gains.min():+.2f}, in {gains.idxmin()}")
