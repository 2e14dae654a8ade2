"""Sample Classification beside k-means and Ward's method, by the adjusted Rand index."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scoreboard import (
    Scores,
    beside,
    known_classes,
    name_of,
    on_all_cores,
    read_table,
    show,
    summary,
)
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score

BASELINE_GENES = 1000


def sets_in(folder: Path) -> list[Path]:
    tables = sorted([*folder.glob("*.tsv"), *folder.glob("*.tsv.gz")])
    labelled = [path for path in tables if beside(path, "classes.tsv").exists()]
    has_exposures = {name_of(path).split(".")[0] for path in folder.glob("*.*.tsv.gz")}
    return [path for path in labelled if name_of(path) not in has_exposures]


def logs(matrix: Path) -> pd.DataFrame:
    """What an analyst would cluster: logarithms, of counts per million too, or else shares."""
    table = read_table(matrix)
    table = table.T.fillna(table.mean(axis=1)).T.dropna()
    values = table.to_numpy()
    low, middle, high = np.percentile(values, [1, 50, 99])
    if values.min() == 0 and (values == values.round()).all():
        return np.log2(1 + 1e6 * table / table.sum())
    is_even = high - middle < 3 * (middle - low) or (values == 0).mean() > 0.01
    if high < 50 and (low < 0 or high <= 1 or is_even):
        return table
    return np.log2(table.clip(lower=0) + np.percentile(values[values > 0], 10))


def score(matrix: Path, seeds: int) -> Scores:
    """The baselines get the most variable logarithms, and are told the true number of classes."""
    table = logs(matrix)
    known = known_classes(matrix)
    known = known[known.index.isin(table.columns)]
    count = known.nunique()
    points = table.iloc[np.argsort(-table.var(axis=1).to_numpy())[:BASELINE_GENES]].T

    def index_of(clusters: object) -> float:
        return float(adjusted_rand_score(known, pd.Series(clusters, table.columns)[known.index]))

    def index_at(found: Any, rank: int | None) -> float:
        fitted = [one for one in found["ranks"] if one["rank"] == rank]
        return (
            index_of([sample["cluster"] or 0 for sample in fitted[0]["samples"]]) if fitted else 0.0
        )

    def at_true_number(found: Any) -> float:
        if count > found["options"]["rankMax"]:
            found = summary(
                "sample-classification", matrix, "--rank", count, seed=found["options"]["seed"]
            )
        return index_at(found, count)

    jobs = [summary("sample-classification", matrix, seed=seed + 1) for seed in range(seeds)]
    return {
        "set": name_of(matrix),
        "classes": count,
        "verdict": jobs[0]["verdict"],
        "recommended": " ".join(str(found["recommendedRank"] or "-") for found in jobs),
        "at recommended": np.mean([index_at(found, found["recommendedRank"]) for found in jobs]),
        "at true number": np.mean([at_true_number(found) for found in jobs]),
        "k-means": index_of(KMeans(count, n_init=30, random_state=1).fit_predict(points)),
        "Ward": index_of(AgglomerativeClustering(count).fit_predict(points)),
        "one headline": len({found["answer"] for found in jobs}) == 1,
    }


def show_folder(folder: Path, seeds: int) -> None:
    # A sheet of survival times alone has no classes to score.
    sets = [path for path in sets_in(folder) if known_classes(path).nunique() > 1]
    if not sets:
        return
    rows = on_all_cores(lambda path: score(path, seeds), sets)
    show(f"Classes of samples in {folder}", rows, "at true number", ["k-means", "Ward"])
    print(f"Verdicts: {dict(Counter(row['verdict'] for row in rows))}")
    steady = sum(bool(row["one headline"]) for row in rows)
    print(f"One headline for {seeds} seeds: {steady} of {len(rows)}")
