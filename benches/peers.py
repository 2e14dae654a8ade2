"""The factorisation, beside scikit-learn, RcppML and R's NMF."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
import sklearn
from measure import (
    GOLUB,
    GOLUB_JOB,
    Row,
    all_data,
    cells,
    our_fits,
    our_job,
    output,
    planted,
    seconds,
)
from sklearn.decomposition import NMF

SKLEARN = f"scikit-learn {sklearn.__version__}"


def sparse_data() -> Path:
    return cells(20_000, 10_000, 10_000_000)


def layouts(path: Path) -> list[Any]:
    """The matrix in f32 both ways round, since scikit-learn's speed depends on which."""
    if path.suffix == ".mtx":
        values = scipy.io.mmread(path).astype(np.float32)
        return [values.tocsr(), values.T.tocsr()]
    values = pd.read_csv(path, sep="\t", index_col=0).to_numpy(np.float32)
    return [np.ascontiguousarray(values), np.ascontiguousarray(values.T)]


def pace(measured: Any, operations: float) -> str:
    rate = operations / measured["iteration"]
    share = rate / measured["peak"]
    return f"{rate / 1e9:.0f} GFLOP/s, {share:.0%} of the {measured['instructionSet']} peak"


def with_avx2(fit: Any, path: Path, flags: Sequence[object]) -> Iterator[Any]:
    """The sparse kernels use AVX2's vectors in any case."""
    yield fit
    if fit["instructionSet"] == "avx512" and path.suffix != ".mtx":
        yield our_fits(*flags, "--instruction-set", "avx2")[0]


def kl(name: str, path: Path, rank: int, iterations: int, rounds: int) -> Iterator[Row]:
    def peer(values: Any, count: int) -> float:
        model = NMF(
            rank, solver="mu", beta_loss="kullback-leibler", init="random", max_iter=count, tol=0
        )
        return seconds(model.fit, values)

    flags = [path, "--ranks", rank, "--iterations", max(iterations, 10), "--plain"]
    matrices, fits, whole, first = layouts(path), [], [], []
    # In turns, and each side's fastest, so that a busy spell favours neither.
    for _ in range(rounds):
        fits.append(our_fits(*flags)[0])
        whole.append([peer(values, iterations + 1) for values in matrices])
        first.append([peer(values, 1) for values in matrices])
    theirs = float((np.min(whole, axis=0) - np.min(first, axis=0)).min()) / iterations
    for fit in with_avx2(min(fits, key=lambda fit: fit["iteration"]), path, flags):
        remark = pace(fit, 8 * matrices[0].size * rank)
        yield Row(
            f"KL iteration, {name}, k = {rank}", fit["iteration"], f"{SKLEARN} `mu`", theirs, remark
        )


def kl_iterations() -> Iterator[Row]:
    yield from kl("Golub", GOLUB, 3, 1000, rounds=3)
    for rank in (10, 40):
        yield from kl("20,000 x 500", planted(20_000, 500), rank, 10, rounds=2)
    yield from kl("sparse", sparse_data(), 20, 3, rounds=2)


def to_the_same_error(name: str, path: Path, rank: int, most: int) -> Iterator[Row]:
    """Each peer stops by its own default rule, and hals where it has reached that error."""
    model, ends = NMF(rank, solver="cd", init="nndsvda", random_state=1), []
    for values in layouts(path):
        began = time.perf_counter()
        w = model.fit_transform(values)
        theirs = time.perf_counter() - began
        if theirs < 5:
            theirs = min(theirs, seconds(model.fit, values))
        w, h = w.astype(float), model.components_.astype(float)
        squares = (
            (values.data.astype(float) ** 2).sum()
            if path.suffix == ".mtx"
            else (values.astype(float) ** 2).sum()
        )
        left = squares - 2 * (w * (values @ h.T)).sum() + ((w.T @ w) * (h @ h.T)).sum()
        ends.append((f"{SKLEARN} `cd`", theirs, np.sqrt(left / squares)))
    theirs, error = map(float, output("Rscript", "benches/rcppml.R", path, rank).split())
    ends.append(("RcppML", theirs, error))
    for peer, theirs, error in ends:
        flags = [
            path,
            "--ranks",
            rank,
            "--algorithm",
            "hals",
            "--iterations",
            most,
            "--error",
            error,
        ]
        fits = {"random": our_fits(*flags)[0], "NNDSVD": our_fits(*flags, "--nndsvd")[0]}
        start, fit = min(
            fits.items(), key=lambda pair: (pair[1]["error"] > error, pair[1]["seconds"])
        )
        remark = f"error {fit['error']:.5f} against {error:.5f}, from {start}"
        yield Row(
            f"`hals` to the same error, {name}, k = {rank}", fit["seconds"], peer, theirs, remark
        )


def least_squares() -> Iterator[Row]:
    yield from to_the_same_error("ALL", all_data(), 10, 512)
    yield from to_the_same_error("sparse", sparse_data(), 20, 64)


def least_squares_iterations() -> Iterator[Row]:
    """Only the two products with V are counted, not the rounds that they serve."""
    for name, path, rank, values in [
        ("20,000 x 500", planted(20_000, 500), 10, 20_000 * 500),
        ("sparse", sparse_data(), 20, 10_000_000),
    ]:
        flags = [path, "--ranks", rank, "--algorithm", "hals", "--iterations", 20, "--plain"]
        for fit in with_avx2(our_fits(*flags)[0], path, flags):
            remark = pace(fit, 4 * values * rank)
            yield Row(f"`hals` iteration, {name}, k = {rank}", fit["iteration"], remark=remark)


def golub_job() -> Iterator[Row]:
    """The peer takes minutes, so ours is the median of jobs before and after it."""
    jobs = [our_job(*GOLUB_JOB) for _ in range(3)]
    theirs = float(output("Rscript", "benches/golub-job.R", GOLUB))
    jobs += [our_job(*GOLUB_JOB) for _ in range(3)]
    times, megabytes = np.transpose(jobs)
    remark = f"{megabytes.max():.0f} MB at most"
    yield Row("Golub job, k = 2..5, 30 runs", np.median(times), "R NMF `brunet`", theirs, remark)
