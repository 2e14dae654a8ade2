"""Signatures on published sets. MUTATIONS names their folder, laid out as for accuracy.py."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Row, against_baseline, output, seconds
from score_mutations import cosmic
from scoreboard import beside, job, known_classes, read_table
from signatures import PEER, PEERS_EXPOSURES, matched_cosines, ours

TYPES = ["Breast-AdenoCA", "Lung-", "Skin-Melanoma", "Liver-HCC"]
# The published exposures of PCAWG are in the names of this version.
VERSION = "3.1"


def judged(found: pd.DataFrame, counts: pd.DataFrame, published: pd.DataFrame) -> str:
    """A signature is foreign if no tumour of the type was published with it."""
    known = cosmic("SBS", VERSION).loc[counts.index, found.index]
    found = found[counts.columns]
    rebuilt = known @ found
    norms = np.linalg.norm(rebuilt, axis=0) * np.linalg.norm(counts, axis=0)
    totals, usual = found.sum(axis=1), published.index[published.sum(axis=1) > 0]
    foreign = totals[~totals.index.isin(usual)].sum() / totals.sum()
    return (
        f"{(totals > 0).sum()} signatures ({len(usual)} published), {foreign:.1%} foreign, "
        f"median cosine {((rebuilt * counts).sum() / norms).median():.3f}, "
        f"SBS3 in {(found.loc['SBS3'] > 0).mean():.0%}"
    )


def assignment() -> Iterator[Row]:
    if "MUTATIONS" not in os.environ:
        return
    matrix = Path(os.environ["MUTATIONS"], "pcawg-sbs96.tsv.gz")
    genomes, types = read_table(matrix), known_classes(matrix)
    exposures = read_table(beside(matrix, "published.tsv.gz"))
    for kind in TYPES:
        tumours = types.index[types.str.startswith(kind)]
        counts, published = genomes[tumours], exposures[tumours]
        with tempfile.TemporaryDirectory(dir="target") as folder:
            cosmic("SBS", VERSION).to_csv(f"{folder}/known.tsv", sep="\t")
            out, time = ours(
                folder, "signature-assignment", counts, f"--catalogue={folder}/known.tsv"
            )
            peer = [sys.executable, "-c", PEER, f"{folder}/counts.txt", folder, VERSION]
            theirs = seconds(output, *peer)
            found = read_table(out / "h.tsv"), read_table(Path(folder, PEERS_EXPOSURES)).T
        remark = "; the peer ".join(judged(each, counts, published) for each in found)
        yield Row(f"{len(tumours)} genomes, {kind}", time, "SigProfilerAssignment", theirs, remark)


def extraction() -> Iterator[Row]:
    """As in Liu et al. (2023), a true signature is found if its partner has a cosine of 0.9."""
    if "MUTATIONS" not in os.environ:
        return
    matrix = Path(os.environ["MUTATIONS"], "liu-sbs96.tsv.gz")
    planted = cosmic("SBS", "3.2")[read_table(beside(matrix, "truth.tsv.gz")).index]
    scores = []
    for seed in [1, 2, 3]:
        with job("signatures", matrix, seed=seed) as out:
            found = read_table(out / "stable-signatures.tsv")
        true = (matched_cosines(planted, found) >= 0.9).sum()
        scores.append(f"{true} true and {found.shape[1] - true} false")
    row = against_baseline("The 23 signatures of Liu et al.", "signatures", matrix)
    yield row._replace(remark="; ".join([*scores, row.remark]))
