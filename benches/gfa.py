"""The figures of docs/gfa.md: recovery of planted cases, and speed.

python benches/gfa.py BINARY [patterns | sparse | modes | speed | growth]...
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import usage

Matrix = Any
SIX = [[1, 1, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 0, 0], [0, 0, 1]]
TWINS = [[1, 1, 1, 1]] * 2 + [[1, 1, 0, 0], [0, 0, 1, 1]] + [[1, 0, 0, 0]] * 2 + [[0, 1, 1, 1]] * 2
# Samples, each view's features, activity, noise (loadings have sd 1), and the share hidden.
DESIGNS: dict[str, tuple[int, list[int], list[list[int]], float, float]] = {
    "usual": (100, [40, 30, 50], SIX, 0.8, 0.2),
    "complete": (100, [40, 30, 50], SIX, 0.8, 0),
    "clean": (100, [40, 30, 50], SIX, 0.1, 0.15),
    "clean, complete": (100, [40, 30, 50], SIX, 0.02, 0),
    "noisy": (100, [40, 30, 50], SIX, 3, 0.15),
    "wide": (30, [400, 300, 500], SIX, 1, 0.1),
    "wide, clean, complete": (30, [400, 300, 500], SIX, 0.1, 0),
    "tall": (300, [12, 8, 10], SIX, 0.5, 0.1),
    "twins": (80, [40, 30, 30, 20], TWINS, 0.3, 0.1),
    "noise": (60, [40, 30, 50], [], 1, 0.1),
}


def write(folder: Path, views: Sequence[Matrix]) -> list[Path]:
    paths = [folder / f"view{at + 1}.tsv" for at in range(len(views))]
    for path, view in zip(paths, views, strict=True):
        table = pd.DataFrame(view).add_prefix("s").rename(index=lambda i, p=path: f"{p.stem}_{i}")
        table.to_csv(path, sep="\t", na_rep="NA", float_format="%.5g", index_label="feature")
    return paths


def fit(views: Sequence[Matrix], folder: Path, *flags: object) -> Path:
    command = [sys.argv[1], "run", "gfa", *write(folder, views), "--out", folder / "out"]
    command += ["--seed", 1, "--threads", 1, "--effects", 0, *flags]
    subprocess.run([str(part) for part in command], check=True, capture_output=True)
    return folder / "out"


def read(path: Path) -> Any:
    return pd.read_csv(path, sep="\t", index_col=0)


def pattern(folder: Path) -> list[list[int]]:
    return sorted((read(folder / "activity.tsv") > 0.5).astype(int).to_numpy().tolist())


def planted(design: Any, seed: int) -> tuple[list[Matrix], list[Matrix]]:
    """The views, complete and with cells hidden."""
    samples, sizes, activity, noise, hidden = design
    random = np.random.default_rng(seed)
    scores = random.normal(size=(len(activity), samples))
    whole = []
    for at, size in enumerate(sizes):
        loadings = random.normal(size=(size, len(activity))) * [row[at] for row in activity]
        mean = random.normal(0, 2, (size, 1))
        whole.append(loadings @ scores + mean + random.normal(0, noise, (size, samples)))
    return whole, [np.where(random.random(v.shape) < hidden, np.nan, v) for v in whole]


def patterns() -> None:
    print("| design | exact | error / noise | coverage |")
    for name, design in DESIGNS.items():
        exact, errors, covered = 0, [], []
        for seed in range(10):
            whole, views = planted(design, seed)
            with tempfile.TemporaryDirectory() as folder:
                out = fit(views, Path(folder))
                exact += pattern(out) == sorted(design[2])
                for at, (truth, view) in enumerate(zip(whole, views, strict=True)):
                    cells, hidden = read(out / f"intervals/{at + 1}.tsv"), truth[np.isnan(view)]
                    errors += list(cells.estimate - hidden)
                    covered += list((cells.lower < hidden) & (hidden < cells.upper))
        error = f"{np.sqrt(np.mean(np.square(errors))) / design[3]:.2f}" if errors else "-"
        coverage = f"{np.mean(covered):.1%}" if errors else "-"
        print(f"| {name} | {exact} | {error} | {coverage} |", flush=True)


def sparse() -> None:
    """Four biclusters that may overlap, each of 15 samples by 10 features in one or two views."""
    for seed in range(10):
        random = np.random.default_rng(seed)
        values, wanted = random.normal(0, 0.5, (100, 80)), []
        for starts in [[0, 50], [0, 50], [0], [50]]:
            rows = np.concatenate([at + random.choice(50, 10, replace=False) for at in starts])
            columns = random.choice(80, 15, replace=False)
            loadings = random.uniform(1, 2, len(rows)) * random.choice([-1, 1], len(rows))
            values[np.ix_(rows, columns)] += np.outer(loadings, random.uniform(1, 2, 15))
            names = {f"view{i // 50 + 1}_{i % 50}" for i in rows}
            wanted.append(names | {f"s{j}" for j in columns})
        values[random.random(values.shape) < 0.1] = np.nan
        with tempfile.TemporaryDirectory() as folder:
            flags = ["--sparsity", "element", "--scores", "sparse"]
            table = read(fit([values[:50], values[50:]], Path(folder), *flags) / "biclusters.tsv")
        found = [set(group["name"]) for _, group in table.groupby("bicluster")]
        best = [max(len(one & other) / len(one | other) for other in found) for one in wanted]
        print(f"{len(found)} biclusters, Jaccard {np.round(best, 2)}", flush=True)


def modes() -> None:
    """Each mode has one component that the first view shares, and one that it does not."""
    for seed in range(10):
        normal = np.random.default_rng(seed).normal
        of_samples, of_features = normal(size=(2, 80)), normal(size=(2, 60))
        first = np.outer(normal(size=60), of_samples[0]) + np.outer(of_features[0], normal(size=80))
        views = [first, normal(size=(30, 2)) @ of_samples, of_features.T @ normal(size=(2, 25))]
        views = [view + normal(0, 0.5, view.shape) for view in views]
        with tempfile.TemporaryDirectory() as name:
            paired = Path(name, "paired.tsv")
            table = pd.DataFrame(views[2]).add_prefix("v").rename(index=lambda i: f"view1_{i}")
            table.to_csv(paired, sep="\t", index_label="feature")
            out = fit(views[:2], Path(name), "--feature-view", paired)
            print([pattern(out / folder) == [[0, 1], [1, 1]] for folder in ["", "mode2"]])


def timed(design: Any, sweeps: int) -> str:
    """A sweep by the clock, the whole job's CPU time and memory, and the components left."""
    with tempfile.TemporaryDirectory() as name:
        paths, out = write(Path(name), planted(design, 1)[1]), Path(name, "out")
        flags = ["--out", out, "--seed", 1, "--threads", 1, "--sweeps", sweeps, "--chains", 1]
        flags += ["--prepare", "none"]
        before = sum(os.times()[2:4])
        _, megabytes = usage(sys.argv[1], "run", "gfa", *paths, *flags)
        seconds = sum(os.times()[2:4]) - before
        facts = json.loads((out / "diagnostics.json").read_text())
    sweep = 1000 * facts["samplingSeconds"] / sweeps
    return f"{sweep:.3f} ms | {seconds:.2f} s | {megabytes:.0f} MB | {facts['finalComponents']}"


def speed() -> None:
    for name in ["complete", "usual"]:
        print(f"| {name} | {timed(DESIGNS[name], 5000)} |", flush=True)


def growth() -> None:
    for hidden in [0, 0.1]:
        for features in [5000, 10_000, 20_000]:
            design = (200, [features // 2, features // 4, features // 4], SIX, 1, hidden)
            print(f"| {features} | {hidden} | {timed(design, 500)} |", flush=True)


if __name__ == "__main__":
    cases = {case.__name__: case for case in [patterns, sparse, modes, speed, growth]}
    for chosen in sys.argv[2:] or cases:
        cases[chosen]()
