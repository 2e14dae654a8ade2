"""Saves a matrix in a form that the program reads quickly."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._program import Refusal, summary_of
from ._types import AnnData

BANNER = b"%%bionmf-array 1\n"
ENTRY = np.dtype([("place", "<u4"), ("value", "<f4")])
# A table's rows of totals stand among so many at its start or its end.
END_ROWS = 10


def save_matrix(data: Any, stem: Path, layer: str | None = None) -> Path:
    if isinstance(data, AnnData):
        path = stem.with_suffix(".h5ad")
        _slim_copy(data, layer).write_h5ad(path)
        return path
    if isinstance(data, pd.DataFrame):
        table = with_labels(data)
        if not _holds_only_values(table, stem):
            return save_table(table, stem)
        values = table.to_numpy(np.float32, na_value=np.nan)
        names = {"genes": list(map(str, table.index)), "samples": list(map(str, table.columns))}
        return save_array(values, stem, **names)
    return save_array(data, stem)


def save_array(values: Any, path: Path, **names: list[str]) -> Path:
    if hasattr(values, "tocsr"):
        by_column = values.format == "csc"
        values = values if by_column else values.tocsr()
        layout = "sparse-columns" if by_column else "sparse-rows"
        entries = np.empty(values.nnz, ENTRY)
        entries["place"] = values.indices[: values.nnz]
        entries["value"] = values.data[: values.nnz]
        parts = [np.diff(values.indptr).astype("<u4"), entries]
    else:
        values = np.ma.filled(np.ma.asarray(values, "<f4"), np.nan)
        layout, parts = "dense", [np.ascontiguousarray(values)]
    if len(values.shape) != 2:
        raise ValueError(f"a matrix has two dimensions, but this has the shape {values.shape}")
    header = {"rows": values.shape[0], "columns": values.shape[1], "layout": layout, **names}
    with path.open("wb") as file:
        file.write(BANNER + json.dumps(header).encode() + b"\n")
        for part in parts:
            part.tofile(file)
    return path


def save_table(table: pd.DataFrame, stem: Path) -> Path:
    path = stem.with_suffix(".tsv")
    table.to_csv(path, sep="\t", na_rep="NA", index=not are_positions(table.index))
    return path


def are_positions(labels: pd.Index) -> bool:
    """Tells whether these are what pandas gives when nobody has named anything."""
    is_range = isinstance(labels, pd.RangeIndex)
    return is_range and labels.name is None and (labels.start, labels.step) == (0, 1)


def with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Names rows and columns that have only positions, since those would be read as values."""
    if are_positions(table.index) and table.select_dtypes(exclude="number").empty:
        table = table.rename(index=lambda at: f"row{at + 1}")
    if are_positions(table.columns):
        table = table.rename(columns=lambda at: f"column{at + 1}")
    return table


def _holds_only_values(table: pd.DataFrame, stem: Path) -> bool:
    """Asks the reader of text whether it would set anything aside, such as the genes' lengths."""
    if len(table) <= 2 * END_ROWS or not table.select_dtypes(exclude="number").empty:
        return False
    if table.index.nlevels > 1 or table.columns.nlevels > 1:
        return False
    ends = pd.concat([table.head(END_ROWS), table.tail(END_ROWS)])
    try:
        read = summary_of(["inspect", "--json", str(save_table(ends, stem))], progress=False)
    except Refusal:
        return False
    return bool((read["rows"], read["columns"]) == ends.shape)


def _slim_copy(data: Any, layer: str | None) -> Any:
    """Leaves out what no job reads. Other layers stay as zeros, so that advice can name them."""
    import anndata
    from scipy.sparse import csr_matrix

    def chosen(name: str, holder: Any, values: Any) -> Any:
        if name != (layer or "X"):
            return csr_matrix((data.n_obs, holder.n_vars), dtype=np.float32)
        stored = values()
        return stored[:] if data.isbacked else stored

    # Newer versions of anndata list X among the layers, as None.
    names = [name for name in data.layers if name is not None]
    layers = {name: chosen(name, data, lambda name=name: data.layers[name]) for name in names}
    arrays = {name: array for name, array in data.obsm.items() if isinstance(array, np.ndarray)}
    copy = anndata.AnnData(
        chosen("X", data, lambda: data.X),
        obs=_writable(data.obs),
        var=_writable(data.var),
        obsm={name: np.array(array[:, :2]) for name, array in arrays.items() if array.ndim == 2},
        layers=layers,
    )
    if data.raw is not None:
        values = chosen("raw", data.raw, lambda: data.raw.X)
        copy.raw = anndata.AnnData(values, obs=copy.obs[[]], var=_writable(data.raw.var))
    return copy


def _writable(frame: pd.DataFrame) -> pd.DataFrame:
    """Makes all but plain numbers into categories, which every anndata writes, gaps included."""
    columns = {}
    for heading, column in frame.items():
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            columns[str(heading)] = column.to_numpy(np.float64, na_value=np.nan)
        else:
            codes, values = pd.factorize(column.astype(object).map(str, na_action="ignore"))
            columns[str(heading)] = pd.Categorical.from_codes(codes, pd.Index(values, dtype=object))
    return pd.DataFrame(columns, pd.Index(list(map(str, frame.index)), dtype=object))
