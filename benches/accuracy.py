"""How often the default answers are right. Start it with benches/accuracy.

Every folder in or below FOLDER is scored. These are the sets:
  bulk data   NAME.tsv or NAME.tsv.gz, beside NAME.classes.tsv, whose second column is the class
  cells       NAME.h5ad with a cell_type in obs, or a 10x folder NAME beside NAME.classes.tsv
  mutations   like bulk data, with the tumours' types as classes, and their exposures in
              NAME.truth.tsv.gz or NAME.published.tsv.gz
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import score_batches
import score_bulk
import score_cells
import score_mutations
from scoreboard import Values, on_all_cores, summary


def one_population(real: Values, number: int, noise: float, depth: float) -> Values:
    """Normal, with the covariance of real genes; as logarithms, intensities or counts in turn.

    With a `depth` over 1 they are all counts, and every other sample is that many times shallower.
    """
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
    depths = random.lognormal(0, 0.3, samples) / np.resize([1, depth], samples)
    counts = random.poisson(intensities * depths)
    forms = [np.log2(intensities), intensities, counts]
    return np.asarray(forms[number % 3 if depth == 1 else 2], dtype=np.float64)


def class_free(folder: Path, count: int) -> None:
    real = [score_bulk.logs(path).to_numpy() for path in score_bulk.sets_in(folder)]

    def verdict(case: tuple[int, float, float]) -> str:
        values = one_population(real[case[0] % len(real)], *case)
        return str(summary("sample-classification", values)["verdict"])

    kinds = [
        ("alike", 0.0, 1.0),
        ("differing in noise", 0.3, 1.0),
        ("differing in depth", 0.0, 20.0),
    ]
    for name, noise, depth in kinds:
        verdicts = on_all_cores(verdict, [(number, noise, depth) for number in range(count)])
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
    parser = argparse.ArgumentParser(
        "benches/accuracy", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=1, help="take the mean of so many seeds")
    parser.add_argument("--class-free", type=int, metavar="N", help="N sets with no classes")
    parser.add_argument("--mixtures", type=int, metavar="N", help="N sets of planted factors")
    parser.add_argument("--batches", action="store_true", help="the cells with a batch in obs")
    asked = parser.parse_args()
    if asked.batches:
        score_batches.show_folder(asked.folder)
    if asked.class_free:
        class_free(asked.folder, asked.class_free)
    if asked.mixtures:
        mixtures(asked.mixtures)
    if not (asked.batches or asked.class_free or asked.mixtures):
        for folder in [
            asked.folder,
            *sorted(path for path in asked.folder.rglob("*") if path.is_dir()),
        ]:
            score_bulk.show_folder(folder, asked.seeds)
            score_cells.show_folder(folder, asked.seeds)
            score_mutations.show_folder(folder)


if __name__ == "__main__":
    main()
