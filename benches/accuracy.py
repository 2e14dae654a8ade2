"""How often the default answers are right. Start it with benches/accuracy.

FOLDER has NAME.tsv or NAME.tsv.gz, each beside its NAME.classes.tsv, whose second column is the
class.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score

BINARY = os.environ.get("BIONMF", Path(__file__).resolve().parent.parent / "target/release/bionmf")
Values: TypeAlias = NDArray[np.float64]
Case = TypeVar("Case")
Outcome = TypeVar("Outcome")


def summary(analysis: str, matrix: Path | Values, *flags: object, seed: int = 1) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = matrix if isinstance(matrix, Path) else Path(folder, "m.tsv")
        if not isinstance(matrix, Path):
            table = pd.DataFrame(matrix).add_prefix("s").add_prefix("g", axis=0)
            table.to_csv(path, sep="\t", float_format="%.7g")
        out = Path(folder, "out")
        command = [BINARY, "run", analysis, path, "--out", out, "--threads", 1, "--seed", seed]
        words = [str(part) for part in (*command, *flags)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads((out / "summary.json").read_text())


def on_all_cores(work: Callable[[Case], Outcome], cases: Iterable[Case]) -> list[Outcome]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, cases))


def classes_file(matrix: Path) -> Path:
    return matrix.with_name(matrix.name.split(".tsv")[0] + ".classes.tsv")


def labelled_sets(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.tsv*")) if classes_file(path).exists()]


def logs(matrix: Path) -> pd.DataFrame:
    """Values that are small, and negative or not skewed, are logarithms already."""
    table = pd.read_csv(matrix, sep="\t", index_col=0).dropna()
    values = table.to_numpy()
    low, middle, high = np.percentile(values, [1, 50, 99])
    if high < 50 and (low < 0 or high - middle < 3 * (middle - low)):
        return table
    return np.log2(table.clip(lower=0) + np.percentile(values[values > 0], 10))


def score(matrix: Path, seeds: int) -> dict[str, object]:
    """The peers get the 250 most variable logarithms, and are told the true number of classes."""
    table = logs(matrix)
    sheet = pd.read_csv(classes_file(matrix), sep="\t", dtype=str)
    known = sheet.set_index(sheet.columns[0]).iloc[:, 0][table.columns]
    count = known.nunique()
    points = table.iloc[np.argsort(-table.var(axis=1).to_numpy())[:250]].T

    def agreement(found: Any, rank: int | None) -> float:
        for fitted in found["ranks"]:
            if fitted["rank"] == rank:
                clusters = [sample["cluster"] or 0 for sample in fitted["samples"]]
                return float(adjusted_rand_score(known, clusters))
        return 0.0

    jobs = [summary("sample-classification", matrix, seed=seed + 1) for seed in range(seeds)]
    default = at_truth = jobs[0]
    if count > default["options"]["rankMax"]:
        at_truth = summary("sample-classification", matrix, "--rank", count)
    means = KMeans(count, n_init=30, random_state=1).fit_predict(points)
    return {
        "set": matrix.name.split(".tsv")[0],
        "classes": count,
        "verdict": default["verdict"],
        "recommended": default["recommendedRank"] or "",
        "at recommended": agreement(default, default["recommendedRank"]),
        "at true number": agreement(at_truth, count),
        "k-means": adjusted_rand_score(known, means),
        "Ward": adjusted_rand_score(known, AgglomerativeClustering(count).fit_predict(points)),
        "one headline": len({job["answer"] for job in jobs}) == 1,
    }


def labelled(folder: Path, seeds: int) -> None:
    table = pd.DataFrame(on_all_cores(lambda path: score(path, seeds), labelled_sets(folder)))
    print(table.to_string(index=False, float_format="%.2f"))
    print("\nMean adjusted Rand index:")
    print(table.select_dtypes(float).mean().to_string(float_format="%.3f"))
    print(f"\nVerdicts: {dict(Counter(table['verdict']))}")
    print(f"One headline for {seeds} seeds: {table['one headline'].sum()} of {len(table)}")


def one_population(real: Values, number: int, noise: float) -> Values:
    """Normal, with the covariance of real genes; as logarithms, intensities or counts in turn."""
    random = np.random.default_rng(number)
    real = real[random.permutation(len(real))[:3000]]
    centre = real.mean(axis=1, keepdims=True)
    samples = int(random.integers(20, 81))
    draws = random.normal(size=(real.shape[1], samples)) * random.lognormal(0, noise, samples)
    deviations = (real - centre) @ draws / np.sqrt(real.shape[1] - 1)
    # Log ratios have lost their genes' levels.
    if np.abs(centre).mean() < 2:
        centre = random.normal(7, 1.5, centre.shape)
    intensities = np.exp2(centre + deviations)
    counts = random.poisson(intensities * random.lognormal(0, 0.3, samples))
    forms = [np.log2(intensities), intensities, counts]
    return np.asarray(forms[number % 3], dtype=np.float64)


def class_free(folder: Path, count: int) -> None:
    real = [logs(path).to_numpy() for path in labelled_sets(folder)]

    def verdict(case: tuple[int, float]) -> str:
        values = one_population(real[case[0] % len(real)], *case)
        return str(summary("sample-classification", values)["verdict"])

    for name, noise in [("alike", 0.0), ("differing in noise", 0.3)]:
        verdicts = on_all_cores(verdict, [(number, noise) for number in range(count)])
        print(f"{count} class-free sets, with samples {name}: {dict(Counter(verdicts))}")


def mixtures(count: int) -> None:
    """Counts of 96 kinds, from 3 to 8 factors that have 60% of their weight in common."""

    def ranks(number: int) -> tuple[int, int]:
        random = np.random.default_rng(number)
        rank, samples = 3 + number % 6, int(random.integers(60, 121))
        own = random.dirichlet(np.full(96, 0.5), rank)
        factors = 0.6 * random.dirichlet(np.ones(96)) + 0.4 * own
        shares = random.dirichlet(np.ones(rank), samples)
        values = random.poisson((shares @ factors).T * random.lognormal(8, 0.8, samples))
        found = summary("standard-nmf", values.astype(np.float64), "--rank-max", 10)
        return rank, found["recommendedRank"]

    pairs = on_all_cores(ranks, range(count))
    right = sum(planted == found for planted, found in pairs)
    print(f"The planted number of factors in {right} of {count}; planted and found: {pairs}")


def main() -> None:
    parser = argparse.ArgumentParser("benches/accuracy", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=1, help="compare the headlines of so many")
    parser.add_argument("--class-free", type=int, metavar="N", help="N sets with no classes")
    parser.add_argument("--mixtures", type=int, metavar="N", help="N sets of planted factors")
    asked = parser.parse_args()
    if asked.class_free:
        class_free(asked.folder, asked.class_free)
    if asked.mixtures:
        mixtures(asked.mixtures)
    if not (asked.class_free or asked.mixtures):
        labelled(asked.folder, asked.seeds)


if __name__ == "__main__":
    main()
