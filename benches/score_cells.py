"""Each cell's leading program beside k-means and a plain NMF, by the adjusted Rand index."""

import json
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy.io import mmread
from scipy.sparse import csr_array
from scoreboard import (
    Scores,
    Values,
    beside,
    job,
    known_classes,
    name_of,
    on_all_cores,
    read_table,
    show,
)
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, PCA
from sklearn.metrics import adjusted_rand_score

BASELINE_GENES = 2000
# A rarer type does not count towards the true number.
LEAST_SHARE = 0.01


def sets_in(folder: Path) -> list[Path]:
    ten_x = [
        path for path in folder.iterdir() if path.is_dir() and beside(path, "classes.tsv").exists()
    ]
    return sorted([*folder.glob("*.h5ad"), *ten_x])


def read(matrix: Path) -> tuple[csr_array, pd.Series]:
    """Gives the counts, cells x genes, and the cells' types."""
    if not matrix.is_dir():
        cells = anndata.read_h5ad(matrix)
        return csr_array(cells.X), cells.obs["cell_type"].astype(str)
    barcodes = pd.read_csv(next(matrix.glob("barcodes.tsv*")), header=None, dtype=str)[0]
    return csr_array(mmread(next(matrix.glob("matrix.mtx*"))).T), known_classes(matrix)[barcodes]


def scaled_logs(counts: csr_array) -> Values:
    """The logarithms of the most dispersed genes at one depth, each with a variance of 1."""
    logs = csr_array(counts * (1e4 / counts.sum(axis=1).clip(1))[:, None]).log1p()
    means = logs.mean(axis=0)
    variances = (logs * logs).mean(axis=0) - means**2
    genes = np.argsort(-variances)[: min(BASELINE_GENES, (variances > 0).sum())]
    return np.asarray(logs[:, genes].toarray() / np.sqrt(variances[genes]), dtype=np.float64)


def true_number(types: pd.Series) -> int:
    return int((types.value_counts(normalize=True) >= LEAST_SHARE).sum())


def score(matrix: Path, seeds: int) -> Scores:
    counts, types = read(matrix)
    count = true_number(types)

    def index_at(out: Path, rank: int | None) -> float:
        if rank is None:
            return 0.0
        leading = read_table(out / f"k{rank}/h.tsv").fillna(0).idxmax()
        return float(adjusted_rand_score(types[leading.index], leading))

    ranks, at_recommended, at_true_number = [], [], []
    for seed in range(1, seeds + 1):
        with job("gene-programs", matrix, seed=seed) as out:
            ranks.append(json.loads((out / "summary.json").read_text())["recommendedRank"])
            at_recommended.append(index_at(out, ranks[-1]))
        with job("gene-programs", matrix, "--rank", count, seed=seed) as out:
            at_true_number.append(index_at(out, count))
    logs = scaled_logs(counts)
    components = PCA(30, random_state=1).fit_transform(logs.clip(max=10))
    plain = NMF(count, init="nndsvda", tol=1e-3, random_state=1)
    usages = plain.fit_transform(logs) * plain.components_.sum(axis=1)
    return {
        "set": name_of(matrix),
        "types": count,
        "recommended": " ".join(str(rank or "-") for rank in ranks),
        "at recommended": np.mean(at_recommended),
        "at true number": np.mean(at_true_number),
        "k-means": adjusted_rand_score(
            types, KMeans(count, n_init=10, random_state=1).fit_predict(components)
        ),
        "plain NMF": adjusted_rand_score(types, usages.argmax(axis=1)),
    }


def show_folder(folder: Path, seeds: int) -> None:
    if sets := sets_in(folder):
        rows = on_all_cores(lambda path: score(path, seeds), sets)
        show(f"Types of cells in {folder}", rows, "at true number", ["k-means", "plain NMF"])
