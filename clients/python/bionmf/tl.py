"""Tools in scanpy's manner: each writes what it finds into your AnnData, and gives the result."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ._result import Result, ResultWarning
from ._run import run


def gene_programs(adata: Any, *, key_added: str = "programs", **options: Any) -> Result:
    """Finds gene programs in raw counts. The options are those of `bionmf.gene_programs`.

    It sets `obsm["X_programs"]` to the usages, `varm["programs"]` to the genes' scores,
    `obs["programs"]` to each cell's leading program, and `uns["programs"]`. A cell that the
    filters left out gets NaN.
    """
    result = _run_on("gene-programs", adata, options)
    usages = result.h.T
    _store(adata, key_added, result, usages, result.featured("gene-scores"))
    adata.obs[key_added] = _categories(usages.idxmax(axis=1), adata, list(usages.columns))
    return result


def sample_classification(adata: Any, *, key_added: str = "classes", **options: Any) -> Result:
    """Finds classes of samples. The options are those of `bionmf.sample_classification`.

    It sets `obs["classes"]`, `obsm["X_classes"]` to H, `varm["classes"]` to W, and
    `uns["classes"]`. Where the samples form no classes, `obs["classes"]` is all NaN.
    """
    result = _run_on("sample-classification", adata, options)
    _store(adata, key_added, result, result.h.T, result.w)
    clusters = result.clusters.dropna().astype(str)
    if result.verdict != "clear":
        warnings.warn(result.answer, ResultWarning, stacklevel=2)
    if result.verdict == "none" and len(result.summary["ranks"]) > 1:
        clusters = clusters[:0]
    adata.obs[key_added] = _categories(clusters, adata, sorted(set(clusters), key=int))
    return result


def _run_on(analysis: str, adata: Any, options: dict[str, Any]) -> Result:
    if not adata.obs_names.is_unique:
        raise ValueError("some cells share a name; call adata.obs_names_make_unique() first")
    return run(analysis, adata, **options)


def _store(
    adata: Any, key: str, result: Result, by_cell: pd.DataFrame, by_gene: pd.DataFrame
) -> None:
    genes = _names_like(by_gene.index, adata.var)
    if list(by_gene.index) != genes:
        by_gene = by_gene[~by_gene.index.duplicated(keep=False)].reindex(genes)
    adata.obsm[f"X_{key}"] = by_cell.reindex(adata.obs_names).to_numpy(np.float32)
    adata.varm[key] = by_gene.to_numpy(np.float32)
    adata.uns[key] = {
        "answer": result.answer,
        "names": list(by_cell.columns),
        "warnings": result.warnings,
        "params": result.summary["options"],
    }


def _names_like(used: pd.Index, var: pd.DataFrame) -> list[str]:
    """Gives the index of var, or else the column of it by which the job named the genes."""
    candidates = [list(map(str, names)) for names in (var.index, *(var[name] for name in var))]
    return max(candidates, key=lambda names: used.isin(names).sum())


def _categories(values: pd.Series, adata: Any, names: list[str]) -> pd.Categorical:
    return pd.Categorical(values.reindex(adata.obs_names), pd.Index(names, dtype=object))
