"""Cells with their batches taken out, beside cNMF with its Harmony step."""

import tempfile
from pathlib import Path

import anndata
import cnmf
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from score_cells import true_number
from scoreboard import Scores, job, name_of, read_table, show
from sklearn.metrics import adjusted_rand_score

RUNS = 10


def unevenly(cells: anndata.AnnData) -> anndata.AnnData:
    """Takes each of the three largest types out of every other batch."""
    batches = cells.obs["batch"].astype("category").cat.codes.to_numpy()
    dropped = np.zeros(cells.n_obs, bool)
    for at, kind in enumerate(cells.obs["cell_type"].value_counts().index[:3]):
        dropped |= (cells.obs["cell_type"] == kind).to_numpy() & ((batches + at) % 2 == 0)
    return cells[~dropped].copy()


def by_cnmf(cells: anndata.AnnData, rank: int, folder: Path) -> pd.Series:
    """Follows cNMF's own tutorial, with 2,000 genes, and keeps every run for the consensus."""
    cells = cells[:, np.asarray((cells.X > 0).sum(axis=0)).ravel() >= 3].copy()
    cells.X = csr_matrix(cells.X, dtype=np.float64)
    stem = folder / "cells"
    cnmf.Preprocess(random_seed=1).preprocess_for_cnmf(
        cells,
        harmony_vars="batch",
        n_top_rna_genes=2000,
        makeplots=False,
        save_output_base=f"{stem}",
    )
    peer = cnmf.cNMF(output_dir=folder, name="job")
    peer.prepare(
        f"{stem}.Corrected.HVG.Varnorm.h5ad",
        tpm_fn=f"{stem}.TP10K.h5ad",
        genes_file=f"{stem}.Corrected.HVGs.txt",
        components=[rank],
        n_iter=RUNS,
        seed=1,
    )
    peer.factorize()
    peer.combine()
    peer.consensus(rank, density_threshold=2, show_clustering=False)
    return peer.load_results(rank, density_threshold=2)[0].idxmax(axis=1)


def score(name: str, cells: anndata.AnnData, rank: int) -> Scores:
    def index(leading: pd.Series) -> float:
        return float(adjusted_rand_score(cells.obs["cell_type"][leading.index], leading))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "given.h5ad")
        cells.write_h5ad(path)
        scores: Scores = {"set": name, "types": rank}
        for column, flags in {"corrected": ["--batch-column", "batch"], "as it is": []}.items():
            with job("gene-programs", path, "--rank", rank, *flags) as out:
                scores[column] = index(read_table(out / f"k{rank}/h.tsv").idxmax())
        return scores | {"cNMF with Harmony": index(by_cnmf(cells, rank, Path(folder)))}


def show_folder(folder: Path) -> None:
    even, uneven = [], []
    for path in sorted(folder.glob("*.h5ad")):
        cells = anndata.read_h5ad(path)
        if "batch" in cells.obs and cells.obs["batch"].nunique() > 1:
            rank = true_number(cells.obs["cell_type"])
            even.append(score(name_of(path), cells, rank))
            uneven.append(score(name_of(path), unevenly(cells), rank))
    for title, rows in {"Cells in batches": even, "With types missing from some": uneven}.items():
        if rows:
            show(f"{title}, in {folder}", rows, "corrected", ["as it is", "cNMF with Harmony"])
