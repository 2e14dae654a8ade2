"""Turns Python's objects into the files and flags of `bionmf run`."""

import csv
import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._kinds import FILE_OPTIONS, MATRIX_OPTIONS
from ._matrices import are_positions, save_matrix, save_table, with_labels
from ._program import summary_of
from ._result import Result, ResultWarning
from ._types import AnnData, Matrix, PathLike

LISTS = (list, tuple, np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)


def run(
    analysis: str,
    matrix: Matrix,
    *,
    out: PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Runs an analysis, here or with server=URL on a server.

    Genes are the rows of a DataFrame or an array, and the variables of an AnnData. The options
    are the flags of `bionmf run`, such as rank_max=4. One that names a file also takes the data
    itself. Without `out`, the result's files last as long as it does.
    """
    options = {name: value for name, value in options.items() if value is not None}
    options = _with_classes(_with_rank_range(options), matrix)
    folder = Path(out).absolute() if out is not None else Path(tempfile.mkdtemp(prefix="bionmf-"))
    try:
        with tempfile.TemporaryDirectory(prefix="bionmf-") as scratch:
            arguments = ["run", analysis, "--json", f"--out={folder}"]
            layer = options.get("layer")
            for name, value in options.items():
                arguments += _flags(name.replace("_", "-"), value, Path(scratch), layer)
            arguments += ["--", _matrix_path(matrix, Path(scratch, "matrix"), layer)]
            result = Result(folder, summary_of(arguments, progress))
    except BaseException:
        if out is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if out is None:
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    for warning in result.warnings:
        warnings.warn(warning, ResultWarning, stacklevel=2)
    return result


def _with_rank_range(options: dict[str, Any]) -> dict[str, Any]:
    if np.ndim(options.get("rank", 0)) == 0:
        return options
    if options.keys() & {"rank_min", "rank_max"}:
        raise ValueError("give rank, or rank_min and rank_max, not both")
    ranks = list(options["rank"])
    if not ranks or ranks != list(range(ranks[0], ranks[-1] + 1)):
        raise ValueError(f"rank is {ranks}; give a number, or a range with no gaps: range(2, 6)")
    others = {name: value for name, value in options.items() if name != "rank"}
    return others | {"rank_min": ranks[0], "rank_max": ranks[-1]}


def _with_classes(options: dict[str, Any], matrix: Any) -> dict[str, Any]:
    """Takes a heading of obs as the class column, and a plain list in the order of the samples."""
    classes = options.get("classes")
    if isinstance(classes, str) and _is_meant_as_heading(classes, matrix):
        others = {name: value for name, value in options.items() if name != "classes"}
        return others | {"class_column": classes}
    if options.get("genes_in") == "columns" and isinstance(matrix, pd.DataFrame):
        matrix = with_labels(matrix).T
    if isinstance(classes, pd.Series):
        if _shares_numbers(classes, matrix):
            classes = classes.loc[matrix.columns].to_numpy()
        elif are_positions(classes.index):
            classes = classes.to_numpy()
    if not isinstance(classes, LISTS):
        return options
    samples = _sample_names(matrix)
    if len(classes) != len(samples):
        raise ValueError(f"classes has {len(classes)} entries for {len(samples)} samples")
    return options | {"classes": pd.Series(list(classes), samples, name="class")}


def _is_meant_as_heading(text: str, matrix: Any) -> bool:
    return hasattr(matrix, "obs") and (text in matrix.obs or not Path(text).exists())


def _shares_numbers(classes: pd.Series, matrix: Any) -> bool:
    """Tells whether the samples go by numbers, each of which has a class."""
    if not isinstance(matrix, pd.DataFrame) or not pd.api.types.is_integer_dtype(matrix.columns):
        return False
    return bool(matrix.columns.isin(classes.index).all())


def _sample_names(matrix: Any) -> list[str]:
    if isinstance(matrix, str | os.PathLike):
        raise ValueError("with a matrix in a file, give classes by name, as a dict or a Series")
    if isinstance(matrix, pd.DataFrame):
        return list(with_labels(matrix).columns)
    if hasattr(matrix, "obs_names"):
        return list(matrix.obs_names)
    return [f"column{at + 1}" for at in range(np.shape(matrix)[1])]


def _flags(name: str, value: Any, scratch: Path, layer: str | None) -> list[str]:
    if name == "overwrite":
        return ["--overwrite"] if value else []
    items = value if isinstance(value, list | tuple) else [value]
    if name in MATRIX_OPTIONS:
        stems = (scratch / f"{name}{at + 1}" for at in range(len(items)))
        texts = [_matrix_path(item, stem, layer) for item, stem in zip(items, stems, strict=True)]
    elif name in FILE_OPTIONS:
        texts = [str(_file_path(value, scratch / name))]
    elif name == "matrix-name":
        texts = list(items)
    else:
        texts = [",".join(map(str, value if pd.api.types.is_list_like(value) else items))]
    return [f"--{name}={text}" for text in texts]


def _matrix_path(data: Any, stem: Path, layer: str | None) -> str:
    is_path = isinstance(data, str | os.PathLike)
    return str(os.fspath(data) if is_path else save_matrix(data, stem, layer))


def _file_path(data: Any, stem: Path) -> PathLike:
    """Saves data under `stem`, as the file that an option takes."""
    if isinstance(data, str | os.PathLike):
        return str(os.fspath(data))
    if isinstance(data, Result):
        return data._save_as_basis(stem)
    if isinstance(data, AnnData):
        return save_matrix(data, stem)
    if isinstance(data, Mapping):
        if not all(np.isscalar(value) or value is None for value in data.values()):
            return _save_sets(data, stem)
        data = pd.Series(data)
    if isinstance(data, pd.Series) and not are_positions(data.index):
        corner = "gene" if stem.name == "clusters" else "sample"
        data = data.to_frame(data.name or "class").rename_axis(corner)
    if isinstance(data, pd.DataFrame):
        return save_table(with_labels(data), stem)
    if hasattr(data, "tocsr") or np.ndim(data) == 2:
        return save_matrix(data, stem)
    return _save_rows([[name] for name in data], stem.with_suffix(".txt"))


def _save_sets(sets: Mapping[Any, Any], stem: Path) -> Path:
    if stem.name == "clusters":
        pairs = [[gene, name] for name, genes in sets.items() for gene in genes]
        return _save_rows([["gene", "cluster"], *pairs], stem.with_suffix(".tsv"))
    lines = [[name, name, *genes] for name, genes in sets.items()]
    return _save_rows(lines, stem.with_suffix(".gmt"))


def _save_rows(rows: list[list[Any]], path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(rows)
    return path
