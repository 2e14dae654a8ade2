"""Reading files, beside pandas, scipy and anndata."""

import gzip
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy
from measure import BINARY, Row, cells, made, planted, seconds, usage


def read_text() -> Iterator[Row]:
    small, large = planted(6000, 500), planted(6000, 500, 10)
    ours, tenth, theirs = [], [], []
    for _ in range(3):
        ours.append(usage(BINARY, "inspect", large))
        tenth.append(usage(BINARY, "inspect", small)[0])
        theirs.append(seconds(lambda: pd.read_csv(large, sep="\t", index_col=0)))
    elapsed, megabytes = min(ours)
    yield Row(
        f"Reading {large.stat().st_size / 1e6:.0f} MB of text, 120 MB as f32",
        elapsed,
        f"pandas {pd.__version__}",
        min(theirs),
        f"{megabytes:.0f} MB at most; {elapsed / min(tenth):.1f} times the time of a tenth",
    )


def many_cells(compression: str | None) -> Path:
    """25,000 cells of 20,000 genes, with counts for 2,000 genes in each."""

    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        genes = random.integers(0, 10, (25_000, 2000), dtype=np.int32)
        genes += np.arange(0, 20_000, 10, dtype=np.int32)
        counts = random.geometric(0.5, genes.size).astype(np.float32)
        starts = np.arange(0, genes.size + 1, 2000)
        matrix = scipy.sparse.csr_matrix((counts, genes.ravel(), starts), (25_000, 20_000))
        anndata.AnnData(matrix).write_h5ad(path, compression=compression)

    return made(f"cells-{compression}.h5ad", make)


def read_cells() -> Iterator[Row]:
    for compression in ("gzip", None):
        path = many_cells(compression)
        elapsed, megabytes = min(usage(BINARY, "inspect", path) for _ in range(2))
        yield Row(
            f"Storing an h5ad of 50 million entries, {compression or 'not compressed'}",
            elapsed,
            f"anndata {version('anndata')}",
            min(seconds(anndata.read_h5ad, path) for _ in range(2)),
            f"{megabytes:.0f} MB at most",
        )
    plain = cells(20_000, 5000, 5_000_000)
    path = made("cells.mtx.gz", lambda path: path.write_bytes(gzip.compress(plain.read_bytes(), 4)))
    elapsed, megabytes = min(usage(BINARY, "inspect", path) for _ in range(3))
    yield Row(
        "Storing a gzipped Matrix Market file of 5 million entries",
        elapsed,
        f"scipy {scipy.__version__}",
        min(seconds(scipy.io.mmread, path) for _ in range(3)),
        f"{megabytes:.0f} MB at most",
    )
