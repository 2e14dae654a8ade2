"""Whole calls from inside Python and R, beside the packages that their users would leave."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from measure import BINARY, GOLUB, Row, cells, output, planted, seconds
from sklearn.decomposition import NMF

sys.path.insert(0, "clients/python")
os.environ["PATH"] = f"{Path(BINARY).resolve().parent}:{os.environ['PATH']}"


def estimator() -> Iterator[Row]:
    """Both run with their defaults, so ours counts only if its error is no higher."""
    import bionmf

    bionmf.NMF().fit(np.eye(3))  # The first call imports what it needs.

    exact = pd.read_csv(planted(20_000, 500), sep="\t", index_col=0).to_numpy(np.float32)
    random = np.random.default_rng(2)
    means = random.gamma(0.3, 3, (20_000, 25)) @ random.gamma(0.3, 1, (25, 500))
    cases = {
        "dense counts of 25 factors": random.poisson(means * random.lognormal(0, 0.7, 500)),
        "dense, of just 10 factors": exact,
        "sparse": scipy.io.mmread(cells(10_000, 20_000, 10_000_000)).T.tocsr(),
    }
    for name, given in cases.items():
        values = given.astype(np.float32)
        models: list[Any] = [bionmf.NMF(10, n_jobs=1), NMF(10, random_state=0)]
        ours, theirs = (seconds(model.fit_transform, values) for model in models)
        ratio = models[0].reconstruction_err_ / models[1].reconstruction_err_
        work = f"bionmf.NMF(10).fit_transform, {name}"
        yield Row(work, ours, "scikit-learn", theirs, f"{ratio:.5f} times its error")


def r_survey() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as library:
        output("R", "CMD", "INSTALL", f"--library={library}", "clients/r")
        ours = float(output("Rscript", "benches/golub-from-r.R", GOLUB, library))
    theirs = float(output("Rscript", "benches/golub-job.R", GOLUB))
    yield Row("nmf(golub, 2:5) in R", ours, "R NMF brunet", theirs)
