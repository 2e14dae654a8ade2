"""Measures PSMF, xMotif and enrichment through the command line, on one thread.

usage: analyses.py BINARY psmf|planted|golub|exact
"""

import math
import os
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
BINARY = Path(sys.argv[1]).resolve()


def run(analysis: str, matrix: Path | str, flags: str) -> tuple[Path, float, float]:
    """The result folder, CPU seconds, and peak megabytes."""
    out = Path(tempfile.mkdtemp(dir="."))
    command = [str(part) for part in (BINARY, "run", analysis, matrix, "--out", out)]
    command += ["--seed", "1", "--threads", "1"]
    process = subprocess.Popen(command + flags.split(), stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return out, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def save(values: NDArray[np.float64]) -> str:
    with open("m.tsv", "w") as file:
        print("gene", *(f"s{j}" for j in range(values.shape[1])), sep="\t", file=file)
        for i, row in enumerate(values):
            print(f"g{i}", *(f"{x:.4f}" for x in row.tolist()), sep="\t", file=file)
    return "m.tsv"


def rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]


def psmf() -> None:
    """An iteration is the difference between a long and a short job."""
    random = np.random.default_rng(1)
    factors = random.gamma(1, 1, (50, 55))
    values = random.gamma(2, 0.2, (22709, 55))
    for weight in (1.5, 0.7, 0.4):
        values += weight * factors[random.integers(50, size=len(values))]
    matrix = save(values)
    seconds = []
    for analysis, flags, short, long in [
        ("psmf", "--factors 50 --init random --tolerance 0", 2, 22),
        ("standard-nmf", "--rank 50 --stop never --acceleration false", 10, 410),
    ]:
        times = [run(analysis, matrix, f"{flags} --max-iterations {n}")[1] for n in (short, long)]
        seconds.append((times[1] - times[0]) / (long - short))
    print(f"an iteration: PSMF {seconds[0]:.4f} s, KL {seconds[1]:.4f} s", flush=True)
    _, total, megabytes = run("psmf", matrix, "--factors 50")
    print(f"the default job: {total:.1f} s, {megabytes:.0f} MB")


def planted() -> None:
    Path("c.tsv").write_text("".join(f"s{j}\tc{j // 20}\n" for j in range(60)))
    counts: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for seed in range(10):
        random = np.random.default_rng(seed)
        noise = random.normal(size=(500, 60))
        values, wanted = noise.copy(), []
        for start in (0, 20, 40):
            own = slice(start, start + 20)
            values[own, own] = np.tile([[3], [-3]], (10, 1)) + 0.3 * noise[own, own]
            wanted.append({f"{kind}{at}" for kind in "gs" for at in range(start, start + 20)})
        for name, matrix in [("planted", values), ("noise", noise)]:
            for flags in ("--classes c.tsv", ""):
                motifs = rows(run("xmotif", save(matrix), flags)[0] / "motifs.tsv")
                exact = [set(motif) for motif in motifs if motif[0].split("_")[1] == "20"]
                found = sum(any(own <= motif for motif in exact) for own in wanted)
                counts.setdefault((name, flags), []).append((found, len(motifs)))
    for key, pairs in counts.items():
        print(key, "planted motifs found, and all motifs:", pairs)


def golub() -> None:
    matrix, classes = EXAMPLES / "golub.tsv", EXAMPLES / "golub-classes.tsv"
    print(f"classification: {run('sample-classification', matrix, '')[1]:.2f} s", flush=True)
    for flags in (f"--classes {classes}", "", f"--classes {classes} --leave-one-out"):
        print(f"xmotif {flags}: {run('xmotif', matrix, flags)[1]:.2f} s", flush=True)
    header, *genes = rows(matrix)
    known = {row[0]: row[1] for row in rows(classes)}
    labels = np.array([known[sample] for sample in header[1:]])
    values = np.array([gene[1:] for gene in genes], dtype=float).T
    for name, x in [("raw", values), ("log2", np.log2(values))]:
        right = 0
        for out, label in enumerate(labels):
            others = np.arange(len(x)) != out
            centres = {c: x[others & (labels == c)].mean(axis=0) for c in set(labels)}
            right += min((np.linalg.norm(x[out] - m), c) for c, m in centres.items())[1] == label
        print(f"nearest centroid, {name}: {right} of {len(x)}")


def exact() -> None:
    """Lists and terms that overlap in every degree, against whole numbers."""
    total = 20000
    sets = [("all", range(total))]
    sets += [(f"t{a}-{n}", range(a, a + n)) for a in range(0, 200, 7) for n in (3, 40, 150, 500)]
    Path("s.gmt").write_text(
        "".join("\t".join([name, "-", *(f"g{i}" for i in genes)]) + "\n" for name, genes in sets)
    )
    sizes = (10, 60, 118, 135, 160, 200)
    Path("c.tsv").write_text("".join(f"g{i}\t{n}\n" for n in sizes for i in range(n)))
    out = run("enrichment", save(np.ones((total, 2))), "--clusters c.tsv --gene-sets s.gmt")[0]
    errors = []
    for row in rows(out / "enrichment.tsv")[1:]:
        k, n, marked = int(row[2]), int(row[7]), int(row[8])
        ways = (math.comb(marked, i) * math.comb(total - marked, n - i) for i in range(k, n + 1))
        p = Fraction(sum(ways), math.comb(total, n))
        if p > 1e-305:
            errors.append((abs(float(Fraction(row[3]) / p - 1)), float(p)))
    least = min(p for _, p in errors)
    print(f"{len(errors)} p-values down to {least:.1e}: relative error {max(errors)[0]:.1e}")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    {"psmf": psmf, "planted": planted, "golub": golub, "exact": exact}[sys.argv[2]]()
