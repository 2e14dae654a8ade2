"""The factorisation, beside scikit-learn and R."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from measure import GOLUB, ROUNDS, Row, all_data, our_fit, our_job, output, seconds
from sklearn.decomposition import NMF


def layouts(path: Path) -> list[Any]:
    """The matrix in f32 both ways round, since scikit-learn's speed depends on which."""
    values = pd.read_csv(path, sep="\t", index_col=0).to_numpy(np.float32)
    return [np.ascontiguousarray(values), np.ascontiguousarray(values.T)]


def kl_iteration() -> Iterator[Row]:
    rank, iterations = 3, 1000
    peer = NMF(
        rank,
        solver="mu",
        beta_loss="kullback-leibler",
        init="random",
        max_iter=iterations,
        tol=0,
    )
    matrices = layouts(GOLUB)
    ours, theirs = [], []
    # In turns, and each side's fastest, so that a busy spell favours neither.
    for _ in range(ROUNDS):
        measured = our_fit(GOLUB, "--rank", rank, "--iterations", iterations)
        ours += [whole / iterations for whole in measured["seconds"]]
        theirs += [seconds(peer.fit, values) / iterations for values in matrices]
    gflops = 8 * matrices[0].size * rank / min(ours) / 1e9
    yield Row(
        f"KL iteration, Golub, k = {rank}",
        min(ours),
        f"scikit-learn {sklearn.__version__} `mu`, f32",
        min(theirs),
        f"{gflops:.0f} GFLOP/s, {measured['instructionSet']}",
    )


def least_squares() -> Iterator[Row]:
    rank, path = 10, all_data()
    peer = NMF(rank, solver="cd", init="nndsvda", random_state=1)
    rows = []
    for values in layouts(path):
        theirs = min(seconds(peer.fit, values) for _ in range(ROUNDS))
        fitted = peer.fit_transform(values).astype(float) @ peer.components_
        error = np.linalg.norm(values - fitted) / np.linalg.norm(values.astype(float))
        flags = ["--algorithm", "hals", "--nndsvd", "--iterations", 2000]
        measured = our_fit(path, "--rank", rank, "--error", error, *flags)
        if measured["error"] > error:
            sys.exit(f"hals did not reach an error of {error}")
        rows.append(
            Row(
                f"`hals` to the peer's error, ALL, k = {rank}",
                min(measured["seconds"]),
                f"scikit-learn {sklearn.__version__} `cd`, f32",
                theirs,
                f"error {error:.5f}; {measured['iterations']} iterations against {peer.n_iter_}",
            )
        )
    yield min(rows, key=lambda row: row.peer / row.ours)


def golub_job() -> Iterator[Row]:
    elapsed, megabytes = our_job("sample-classification", GOLUB)
    yield Row(
        "Golub job, k = 2..5, 30 runs",
        elapsed,
        "R NMF `brunet`",
        float(output("Rscript", "benches/golub-job.R", GOLUB)),
        f"{megabytes:.0f} MB at most",
    )
