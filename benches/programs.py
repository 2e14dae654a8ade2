"""Gene Programs against cNMF, on generated cells or on the 10x folder that CELLS names."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import anndata
import harmonypy
import numpy as np
import scipy
from measure import Row, against_baseline, made, our_job, seconds, usage
from score_cells import scaled_logs
from sklearn.decomposition import PCA

RANKS = [5, 6, 7]
RUNS = 20
CNMF = f"""
import sys, anndata, cnmf, scipy
counts, folder = sys.argv[1:]
cells = anndata.AnnData(scipy.io.mmread(counts).T.tocsr().astype("float32"))
cells[:, cells.X.getnnz(axis=0) >= 3].write_h5ad(folder + "/cells.h5ad")
job = cnmf.cNMF(output_dir=folder, name="job")
job.prepare(folder + "/cells.h5ad", components={RANKS}, n_iter={RUNS}, seed=1)
job.factorize()
job.combine()
job.k_selection_plot(close_fig=True)
for rank in {RANKS}:
    job.consensus(rank, close_clustergram_fig=True)
"""


def program_cells(count: int, genes: int = 10_000, programs: int = 10) -> Path:
    """Each cell has one type's program, and a third of them the last one too. 1,200 counts each."""

    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        raised = 1 + random.uniform(3, 12, (programs, genes)) * (
            random.random((programs, genes)) < 0.02
        )
        levels = random.lognormal(0, 1.7, genes) * raised
        levels /= levels.sum(axis=1, keepdims=True)
        blocks = []
        for first in range(0, count, 1000):
            size = min(1000, count - first)
            active = random.uniform(0.1, 0.6, (size, 1)) * (random.random((size, 1)) < 1 / 3)
            shares = (1 - active) * levels[
                random.integers(programs - 1, size=size)
            ] + active * levels[-1]
            blocks.append(
                scipy.sparse.csr_array(
                    random.poisson(shares * random.lognormal(7.1, 0.3, (size, 1)))
                )
            )
        with path.open("wb") as file:
            scipy.io.mmwrite(file, scipy.sparse.vstack(blocks).T)

    return made(f"programs-{count}.mtx", make)


def against_cnmf() -> Iterator[Row]:
    counts = (
        Path(os.environ["CELLS"], "matrix.mtx.gz") if "CELLS" in os.environ else program_cells(4000)
    )
    flags = ["--rank-min", RANKS[0], "--rank-max", RANKS[-1], "--runs", RUNS]
    ours, our_megabytes = our_job("gene-programs", counts, *flags)
    with tempfile.TemporaryDirectory(dir="target") as folder:
        theirs, megabytes = usage(sys.executable, "-c", CNMF, counts, folder)
    work = f"Gene Programs, ranks {RANKS}, {RUNS} runs"
    yield Row(work, ours, "cNMF", theirs, f"{our_megabytes:.0f} MB against {megabytes:.0f} MB")


def default_job() -> Iterator[Row]:
    cells = os.environ.get("CELLS") or program_cells(4000)
    yield against_baseline("Gene Programs, with its defaults", "gene-programs", cells)


def against_harmony() -> Iterator[Row]:
    """Ours is what the option adds to a job. Harmony is given its principal components for free."""

    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        counts = scipy.sparse.csr_array(scipy.io.mmread(program_cells(50_000)).T)
        batches = random.integers(5, size=counts.shape[0])
        kept = random.uniform(0.3, 1, (5, counts.shape[1]))
        chances = kept[np.repeat(batches, np.diff(counts.indptr)), counts.indices]
        counts.data = random.binomial(counts.data, chances).astype(np.float32)
        counts.eliminate_zeros()
        anndata.AnnData(counts, {"batch": batches.astype(str)}).write_h5ad(path)

    path = made("batches-50000.h5ad", make)
    job = ["gene-programs", path, "--rank", 2, "--runs", 2]
    ours = our_job(*job, "--batch-column", "batch")[0] - our_job(*job)[0]
    cells = anndata.read_h5ad(path)
    components = PCA(48, random_state=1).fit_transform(scaled_logs(scipy.sparse.csr_array(cells.X)))
    theirs = seconds(
        lambda: harmonypy.run_harmony(components, cells.obs, "batch", ncores=1, verbose=False)
    )
    yield Row("Taking five batches out of 50,000 cells", ours, "harmonypy", theirs)


def many_cells() -> Iterator[Row]:
    job = ["gene-programs", program_cells(100_000), "--rank-min", 8, "--rank-max", 12, "--runs", 20]
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 2]
    seconds, megabytes = our_job(*job, launcher=mpirun)
    yield Row(
        "100,000 cells, ranks 8 to 12, 20 runs, two processes",
        seconds,
        remark=f"{megabytes:.0f} MB each",
    )
