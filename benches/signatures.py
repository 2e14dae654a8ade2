"""Signatures and their assignment, on mixtures of the COSMIC signatures that the peer ships."""

import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measure import BINARY, Row, output, seconds
from scipy.optimize import linear_sum_assignment, nnls
from score_mutations import cosmic
from scoreboard import Values

# Common in tumours. Every mixture for assignment has the first two, as the peer supposes.
NUMBERS = "1 5 2 3 4 6 7a 7b 8 9 10a 11 13 15 17a 17b 18 22a 26 31 44"
COMMON = [f"SBS{number}" for number in NUMBERS.split()]
# Each kind of mutation has one mixture of distinct signatures, and one with look-alikes.
EXACT_MIXTURES = [
    ("SBS", ["2", "13", "5", "1"]),
    ("SBS", ["4", "7a", "17b", "18"]),
    ("ID", ["1", "2", "6", "8"]),
    ("ID", ["3", "4", "5", "9"]),
    ("DBS", ["5", "6", "7", "9"]),
    ("DBS", ["1", "2", "4", "11"]),
]
PEER = """
import sys
from SigProfilerAssignment import Analyzer
Analyzer.cosmic_fit(sys.argv[1], sys.argv[2], cosmic_version=float(sys.argv[3]), cpu=1,
                    make_plots=False, export_probabilities=False)
"""
PEERS_EXPOSURES = "Assignment_Solution/Activities/Assignment_Solution_Activities.txt"


def ours(folder: str, analysis: str, counts: pd.DataFrame, *flags: object) -> tuple[Path, float]:
    counts.to_csv(f"{folder}/counts.txt", sep="\t")
    out = tempfile.mkdtemp(dir=folder)
    command = [
        BINARY,
        "run",
        analysis,
        f"{folder}/counts.txt",
        "--out",
        out,
        "--threads=1",
        "--seed=1",
    ]
    return Path(out), seconds(output, *command, *flags)


def matched_cosines(planted: pd.DataFrame, found: pd.DataFrame) -> Values:
    """Pairs the signatures one to one, as well as can be."""
    first, second = (table / np.linalg.norm(table, axis=0) for table in (planted, found))
    cosines = (first.T @ second).to_numpy()
    return np.asarray(cosines[linear_sum_assignment(-cosines)])


def extraction() -> Iterator[Row]:
    """200 tumours. Each has about half of the signatures, with some 700 mutations from each."""
    known, right, whole, times = cosmic("SBS"), 0, 0, []
    for seed in range(20):
        random = np.random.default_rng(seed)
        planted = known[random.choice(COMMON, 4 + seed % 7, replace=False)]
        shape = planted.shape[1], 200
        exposures = random.lognormal(6.5, 0.8, shape) * (random.random(shape) < 0.5)
        counts = pd.DataFrame(random.poisson(planted @ exposures), known.index).add_prefix("s")
        with tempfile.TemporaryDirectory(dir="target") as folder:
            out, time = ours(folder, "signatures", counts)
            found = pd.read_csv(out / "stable-signatures.tsv", sep="\t", index_col=0)
        rank, least = found.shape[1], matched_cosines(planted, found).min()
        print(f"{shape[0]} planted, {rank} found, least cosine {least:.3f}", file=sys.stderr)
        right += rank == shape[0]
        whole += rank == shape[0] and least >= 0.95
        times.append(time)
    remark = f"the planted number in {right} of 20, and each at a cosine of 0.95 in {whole}"
    yield Row("Signatures of 200 tumours", float(np.median(times)), remark=remark)


def mixtures(
    known: pd.DataFrame, samples: int, dispersion: float, total: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Counts of five signatures each, and the true exposures."""
    random = np.random.default_rng(1)
    truth = pd.DataFrame(0.0, known.columns, [f"s{j}" for j in range(samples)])
    for sample in truth:
        own = COMMON[:2] + list(random.choice(COMMON[2:], 3, replace=False))
        truth.loc[own, sample] = random.dirichlet([4] * 5) * total * random.lognormal(0, 0.5)
    means = known @ truth
    if dispersion:
        means *= random.gamma(1 / dispersion, dispersion, means.shape)
    return pd.DataFrame(random.poisson(means), known.index, truth.columns), truth


def errors(found: pd.DataFrame, truth: pd.DataFrame) -> str:
    found = found.reindex_like(truth).fillna(0)
    misassigned = (found / found.sum() - truth / truth.sum()).abs().sum().mean() / 2
    false = ((found > 0) & (truth == 0)).sum().mean()
    return f"{misassigned:.1%} misassigned and {false:.2f} false signatures a sample"


def assignment() -> Iterator[Row]:
    known = cosmic("SBS")
    for name, dispersion, total, lacking in [
        ("Poisson counts", 0.0, 5000, []),
        ("deep counts that stray by 10%", 0.01, 50_000, []),
        ("a catalogue without SBS13", 0.0, 5000, ["SBS13"]),
    ]:
        counts, truth = mixtures(known, 100, dispersion, total)
        with tempfile.TemporaryDirectory(dir="target") as folder:
            known.drop(columns=lacking).to_csv(f"{folder}/known.tsv", sep="\t")
            out, time = ours(
                folder, "signature-assignment", counts, f"--catalogue={folder}/known.tsv"
            )
            remark = errors(pd.read_csv(out / "h.tsv", sep="\t", index_col=0), truth)
            is_poor = pd.read_csv(out / "samples.tsv", sep="\t", index_col=0)["fit"] == "poor"
            if lacking:
                has_it = truth.loc[lacking[0]] > 0
                remark += f"; {is_poor[has_it].sum()} of the {has_it.sum()} with it are called poor"
                yield Row(
                    f"Assigning 100 tumours, {name}",
                    time,
                    remark=f"{remark}, and {is_poor[~has_it].sum()} others",
                )
                continue
            theirs = seconds(
                output, sys.executable, "-c", PEER, f"{folder}/counts.txt", folder, 3.4
            )
            path = f"{folder}/{PEERS_EXPOSURES}"
            remark += "; the peer " + errors(pd.read_csv(path, sep="\t", index_col=0).T, truth)
        yield Row(f"Assigning 100 tumours, {name}", time, "SigProfilerAssignment", theirs, remark)


def few_mutations() -> Iterator[Row]:
    """Exact mixtures of 30%, 30%, 20% and 20%, beside plain non-negative least squares."""
    random = np.random.default_rng(1)
    for (kind, numbers), total in product(EXACT_MIXTURES, [50, 100, 300, 1000]):
        known, planted = cosmic(kind), [kind + number for number in numbers]
        shares = known[planted] @ np.array([0.3, 0.3, 0.2, 0.2])
        draws = random.multinomial(total, shares / shares.sum(), 200)
        counts = pd.DataFrame(draws.T, known.index).add_prefix("s")
        plain = pd.DataFrame([nnls(known, draw)[0] for draw in draws], columns=known.columns).T
        with tempfile.TemporaryDirectory(dir="target") as folder:
            known.to_csv(f"{folder}/known.tsv", sep="\t")
            out, time = ours(
                folder, "signature-assignment", counts, f"--catalogue={folder}/known.tsv"
            )
            found = pd.read_csv(out / "h.tsv", sep="\t", index_col=0)
            is_poor = pd.read_csv(out / "samples.tsv", sep="\t")["fit"] == "poor"
        lost, lost_plainly = ((h.loc[planted] == 0).mean(axis=1) for h in (found, plain))
        absent, absent_plainly = ((h.drop(planted).sum() / h.sum()).mean() for h in (found, plain))
        remark = (
            f"{is_poor.mean():.0%} poor; {absent:.0%} to absent signatures (plain "
            f"{absent_plainly:.0%}); lost {100 * (lost - lost_plainly).max():.0f} points more often"
        )
        yield Row(f"{total} mutations of {', '.join(planted)}", time, remark=remark)
