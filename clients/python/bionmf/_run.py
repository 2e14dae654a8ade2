"""Turns Python's objects into the files and flags of `bionmf run`."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._program import summary_of
from ._result import Result


@runtime_checkable
class AnnData(Protocol):
    def write_h5ad(self, filename: Path, *, convert_strings_to_categoricals: bool) -> None: ...


Matrix: TypeAlias = str | os.PathLike[str] | pd.DataFrame | AnnData | ArrayLike


def run(
    analysis: str,
    matrix: Matrix,
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Runs an analysis, here or with server=URL on a server.

    Genes are the rows of a DataFrame or an array, and the variables of an AnnData. The options
    are the flags of `bionmf run`, such as rank_max=4. One that names a file also takes a DataFrame,
    a Series, an AnnData, a list of them, or an earlier Result. Without `out`, the result's files
    last as long as it does.
    """
    folder = Path(out).absolute() if out is not None else Path(tempfile.mkdtemp(prefix="bionmf-"))
    try:
        with tempfile.TemporaryDirectory(prefix="bionmf-") as scratch:
            arguments = ["run", analysis, "--json", f"--out={folder}"]
            for name, value in options.items():
                arguments += _flags(name.replace("_", "-"), value, Path(scratch))
            arguments += ["--", _text(matrix, Path(scratch, "matrix"))]
            result = Result(folder, summary_of(arguments, progress))
    except BaseException:
        if out is None:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    if out is None:
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    return result


def _flags(name: str, value: Any, scratch: Path) -> list[str]:
    if name == "overwrite":
        return ["--overwrite"] if value else []
    if isinstance(value, list | tuple):
        stems = (scratch / f"{name}{at + 1}" for at in range(len(value)))
        return [f"--{name}={_text(item, stem)}" for item, stem in zip(value, stems, strict=True)]
    return [] if value is None else [f"--{name}={_text(value, scratch / name)}"]


def _text(value: Any, stem: Path) -> str:
    """A value as a flag takes it. Data is saved under `stem`."""
    if isinstance(value, Result):
        return str(value._save_as_basis(stem))
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if np.isscalar(value):
        return str(value)
    return str(_saved(value, stem))


def _saved(data: Any, stem: Path) -> Path:
    if isinstance(data, AnnData):
        from anndata.io import write_h5ad

        # The method of this name would move a backed AnnData to the new file.
        write_h5ad(stem.with_suffix(".h5ad"), data, convert_strings_to_categoricals=False)
        return stem.with_suffix(".h5ad")
    if hasattr(data, "tocoo"):
        from scipy.io import mmwrite

        mmwrite(stem.with_suffix(".mtx"), data, symmetry="general")
        return stem.with_suffix(".mtx")
    if isinstance(data, pd.Series):
        data = data.to_frame(data.name or "class").rename_axis("sample")
    table = pd.DataFrame(data)
    # Bare positions would be read as values.
    if isinstance(table.index, pd.RangeIndex) and table.select_dtypes(exclude="number").empty:
        table = table.rename(index=lambda at: f"row{at + 1}")
    if isinstance(table.columns, pd.RangeIndex):
        table = table.rename(columns=lambda at: f"column{at + 1}")
    has_labels = not isinstance(table.index, pd.RangeIndex)
    table.to_csv(stem.with_suffix(".tsv"), sep="\t", na_rep="NA", index=has_labels)
    return stem.with_suffix(".tsv")
