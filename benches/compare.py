"""Measures bionmf beside its peers, on one thread. Start it with benches/run."""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.decomposition import NMF
from threadpoolctl import threadpool_info

GOLUB = Path("examples/golub.tsv")
ROUNDS = 5


class Row(NamedTuple):
    work: str
    ours: float
    peer_name: str
    peer: float
    remark: str = ""


def output(*command: object) -> str:
    return subprocess.check_output([str(part) for part in command], text=True)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def layouts(path: Path) -> list[Any]:
    """The matrix in f32 both ways round, since scikit-learn's speed depends on which."""
    values = pd.read_csv(path, sep="\t", index_col=0).to_numpy(np.float32)
    return [np.ascontiguousarray(values), np.ascontiguousarray(values.T)]


def our_fit(*arguments: object) -> Any:
    bench = ["cargo", "bench", "--quiet", "--bench", "iteration", "--"]
    return json.loads(output(*bench, *arguments))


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


def all_data() -> Path:
    path = Path("target/bench-data/all.tsv")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        output("Rscript", "benches/export-all.R", path)
    return path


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


def our_job(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole `bionmf run`."""
    with tempfile.TemporaryDirectory() as folder:
        usage = Path(folder, "usage")
        timed = ["/usr/bin/time", "--format", "%e %M", "--output", usage]
        flags = ["--out", Path(folder, "out"), "--threads", 1, "--seed", 1]
        output(*timed, "target/release/bionmf", "run", *arguments, *flags)
        elapsed, kilobytes = usage.read_text().split()
    return float(elapsed), int(kilobytes) * 1024 / 1e6


def golub_job() -> Iterator[Row]:
    elapsed, megabytes = our_job("sample-classification", GOLUB)
    yield Row(
        "Golub job, k = 2..5, 30 runs",
        elapsed,
        "R NMF `brunet`",
        float(output("Rscript", "benches/golub-job.R", GOLUB)),
        f"{megabytes:.0f} MB at most",
    )


CASES = {
    "kl-iteration": kl_iteration,
    "least-squares": least_squares,
    "golub-job": golub_job,
}


def shown(duration: float) -> str:
    for unit, size in [("s", 1.0), ("ms", 1e-3)]:
        if duration >= size:
            return f"{duration / size:.3g} {unit}"
    return f"{duration * 1e6:.3g} µs"


def main() -> None:
    warnings.simplefilter("ignore")
    kernels = {str(pool.get("architecture")) for pool in threadpool_info()} - {"None"}
    print(f"OpenBLAS kernel: {', '.join(kernels)}\n")
    print("| work | bionmf | peer | its time | ratio | |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        for row in CASES[name]():
            cells = [row.work, shown(row.ours), row.peer_name, shown(row.peer)]
            cells += [f"{row.peer / row.ours:.1f}x", row.remark]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
