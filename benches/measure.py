"""What the cases share: a row of the table, timing, and the data."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

BINARY = "target/release/bionmf"
GOLUB = Path("examples/golub.tsv")
# As Brunet et al. did it, and as R's NMF does.
GOLUB_JOB = ("sample-classification", GOLUB, "--prepare", "none", "--rank-max", 5)


class Row(NamedTuple):
    work: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    remark: str = ""


def output(*command: object) -> str:
    return subprocess.check_output([str(part) for part in command], text=True)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def our_fits(*arguments: object) -> list[Any]:
    """One for each rank."""
    bench = ["cargo", "bench", "--quiet", "--features", "mpi", "--bench", "iteration"]
    return [json.loads(line) for line in output(*bench, "--", *arguments).splitlines()]


def usage(*command: object, launcher: Sequence[object] = ()) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        timed = ["/usr/bin/time", "--format=%M", "--append", "--output", peaks.name]
        elapsed = seconds(output, *launcher, *timed, *command)
        return elapsed, max(map(int, peaks)) * 1024 / 1e6


def our_job(
    *arguments: object, threads: int = 1, launcher: Sequence[object] = (), binary: str = BINARY
) -> tuple[float, float]:
    """The same of a whole `bionmf run`."""
    with tempfile.TemporaryDirectory(dir="target") as folder:
        flags = ["--out", folder, "--threads", threads, "--seed", 1]
        return usage(binary, "run", *arguments, *flags, launcher=launcher)


def against_baseline(work: str, *arguments: object) -> Row:
    """Times one job, and then the same job by the binary that BIONMF_BASELINE names, if any."""
    ours, megabytes = our_job(*arguments)
    baseline = os.environ.get("BIONMF_BASELINE")
    if not baseline:
        return Row(work, ours, remark=f"{megabytes:.0f} MB")
    theirs, their_megabytes = our_job(*arguments, binary=baseline)
    return Row(work, ours, "baseline", theirs, f"{megabytes:.0f} MB against {their_megabytes:.0f}")


def made(name: str, make: Callable[[Path], object]) -> Path:
    """A data file, which is made once."""
    path = Path("target/bench-data", name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        make(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def all_data() -> Path:
    return made("all.tsv", lambda path: output("Rscript", "benches/export-all.R", path))


def planted(genes: int, samples: int, repeats: int = 1) -> Path:
    """Ten factors and noise, to three decimals. Repeating the genes makes a large file quickly."""

    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        values = random.gamma(1, 3, (genes, 10)) @ random.gamma(1, 3, (10, samples))
        values *= random.lognormal(0, 0.3, values.shape)
        lines = pd.DataFrame(values.round(3)).to_csv(sep="\t", header=False, index=False)
        with path.open("w") as file:
            print("gene", *(f"s{j}" for j in range(samples)), sep="\t", file=file)
            for i, line in enumerate(lines.splitlines() * repeats):
                print(f"g{i}\t{line}", file=file)

    return made(f"planted-{genes * repeats}x{samples}.tsv", make)


def cells(genes: int, samples: int, entries: int) -> Path:
    """Sparse counts: twenty kinds of cell, each with its own log-normal levels of the genes."""

    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        levels = random.lognormal(0, 1, genes) * random.lognormal(0, 1, (20, genes))
        draws = entries * 13 // 200
        rows = np.concatenate([random.choice(genes, draws, p=p / p.sum()) for p in levels])
        columns = random.integers(0, samples // 20, len(rows)) * 20
        columns += np.repeat(np.arange(20), draws)
        places, counts = np.unique(rows * samples + columns, return_counts=True)
        kept = np.sort(random.permutation(len(places))[:entries])
        at = np.divmod(places[kept], samples)
        matrix = scipy.sparse.coo_array((counts[kept], at), (genes, samples))
        with path.open("wb") as file:
            scipy.io.mmwrite(file, matrix)

    return made(f"cells-{genes}x{samples}.mtx", make)
