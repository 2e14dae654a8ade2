"""anndata's side of the tests: `write FOLDER`, `atlas FILE` or `check FILE W_TSV CLUSTERS_TSV`."""

import struct
import sys
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy


def write(folder):
    """Counts in 12 cells of two kinds. The layer is twice X, and raw three times."""
    kinds = np.arange(12) // 6
    counts = np.random.default_rng(1).poisson(0.5 + 30 * (kinds[:, None] == np.arange(20) % 2))
    counts = counts.astype(np.float32)
    cells = [f"cell-é{i}" for i in range(12)]
    obs = pd.DataFrame({"kind": pd.Categorical(np.array(["B", "T"])[kinds])}, index=cells)
    var = pd.DataFrame(index=[f"g{i}" for i in range(20)])
    pd.DataFrame(counts.T, var.index, cells).to_csv(folder / "plain.tsv", sep="\t")
    layouts = {"dense": np.array, "csr": scipy.sparse.csr_matrix, "csc": scipy.sparse.csc_matrix}
    for name, layout in layouts.items():
        data = anndata.AnnData(layout(counts), obs, var, layers={"twice": layout(2 * counts)})
        data.raw = anndata.AnnData(layout(3 * counts), obs, var)
        for compression in (None, "gzip", "lzf"):
            data.write_h5ad(folder / f"{name}-{compression}.h5ad", compression=compression)

    with h5py.File(folder / "dense-gzip.h5ad") as file:
        entry = struct.pack("<II24x", file["X"].id.get_chunk_info(0).size, 0)
    sound = (folder / "dense-gzip.h5ad").read_bytes()
    (folder / "greedy.h5ad").write_bytes(sound.replace(entry, b"\xff" * 4 + entry[4:]))

    # Each of these gives its values only to a reader that opens another file.
    counts.tofile(folder / "other.bin")
    other = str(folder / "dense-None.h5ad")
    for name in ("link", "external", "virtual"):
        path = folder / f"{name}.h5ad"
        anndata.AnnData(obs=obs, var=var).write_h5ad(path)
        with h5py.File(path, "a") as file:
            if name == "link":
                file["X"] = h5py.ExternalLink(other, "X")
            elif name == "external":
                place = (str(folder / "other.bin"), 0, counts.nbytes)
                file.create_dataset("X", counts.shape, "f4", external=[place])
            else:
                layout = h5py.VirtualLayout(counts.shape, "f4")
                layout[:] = h5py.VirtualSource(other, "X", counts.shape)
                file.create_virtual_dataset("X", layout)


def atlas(path):
    """Counts of two types of cell, with symbols, and an obs with some unreadable columns."""
    kinds = np.arange(40) // 20
    counts = np.random.default_rng(1).poisson(2 + 30 * (kinds[:, None] == np.arange(20) % 2))
    columns = {
        "cell_type": pd.Categorical(np.array(["T", "B"])[kinds]),
        "donor": 101 + np.arange(40) % 20,
        "depth": counts.sum(axis=1) + np.arange(40) / 64,
        "half": np.ones(40, np.float16),
        "note": pd.Categorical(np.array(["x" * 5000, "y"])[kinds]),
    }
    obs = pd.DataFrame(columns, index=[f"c{i}" for i in range(40)])
    symbols = pd.Categorical([f"SYM{i}" for i in range(20)])
    var = pd.DataFrame({"feature_name": symbols}, index=[f"ENSG{i:011}" for i in range(20)])
    layers = {"counts": counts.astype(np.float32)}
    anndata.AnnData(np.log1p(layers["counts"]), obs, var, layers=layers).write_h5ad(path)


def mapped(path):
    """Two types of cell with a UMAP. The fourth cell is empty."""
    kinds = np.arange(60) % 2
    counts = np.random.default_rng(1).poisson(2 + 30 * (kinds[:, None] == np.arange(40) % 2))
    counts[3] = 0
    places = np.column_stack([kinds, np.arange(60) / 60])
    anndata.AnnData(counts.astype(np.float32), obsm={"X_umap": places}).write_h5ad(path)


def samples(folder):
    """Each file calls its sample "1". One has a raw twin, one no types, and one logarithms."""
    folder.mkdir()
    kinds = np.arange(40) % 2
    random = np.random.default_rng(1)
    for name in ["a_filtered", "a_raw", "b_filtered", "c", "logged"]:
        counts = random.poisson(2 + 30 * (kinds[:, None] == np.arange(30) % 2)).astype(np.float32)
        obs = {"sample": ["1"] * 40} | ({} if name == "c" else {"cell_type": ["B", "T"] * 20})
        values = np.log1p(counts) if name == "logged" else counts
        anndata.AnnData(values, obs).write_h5ad(folder / f"{name}.h5ad")


def others(folder):
    """The same counts of 3 genes in 2 cells, in less usual files."""
    counts = np.array([[1, 0], [2, 30], [0, 4]])
    genes, cells = np.array([b"Actb", b"Cd4", b"Xist"]), np.array([b"c1", b"c2"])
    with h5py.File(folder / "cells.loom", "w") as file:
        file.create_dataset("matrix", data=counts, chunks=(2, 1), compression="gzip")
        file["layers/twice"] = 2 * counts
        file["row_attrs/Gene"], file["col_attrs/CellID"] = genes, cells
    sparse = scipy.sparse.csc_matrix(counts)
    with h5py.File(folder / "names-only.h5", "w") as file:
        file["matrix/features/name"], file["matrix/barcodes"] = genes, cells
        for part in ("data", "indices", "indptr"):
            file[f"matrix/{part}"] = getattr(sparse, part)
    frame = pd.DataFrame(counts, genes.astype(str), cells.astype(str))
    anndata.AnnData(frame.astype("float32")).write_h5ad(folder / "turned.h5ad")
    for name in ("half", "zstd", "one-chunk"):
        anndata.AnnData(frame.T.astype("float16")).write_h5ad(folder / f"{name}.h5ad")
    with h5py.File(folder / "zstd.h5ad", "a") as file:
        del file["X"]
        packed = file.create_dataset(
            "X", (2, 3), "f4", compression=32015, allow_unknown_filter=True
        )
        packed.id.write_direct_chunk((0, 0), b"packed")
    with h5py.File(folder / "one-chunk.h5ad", "a") as file:
        del file["X"]
        wide = (2, 9_000_000)
        file.create_dataset("X", data=counts.T.astype("f4"), chunks=wide, maxshape=wide)
    with h5py.File(folder / "m.h5mu", "w", userblock_size=512) as file:
        file.create_group("mod")
    with (folder / "m.h5mu").open("r+b") as file:
        file.write(b"MuData (format-version=0.1.0)")
    (folder / "cells.zarr/obs/_index").mkdir(parents=True)
    (folder / "cells.zarr/obs/_index/0").write_bytes(b"0")


def check_programs(path, given_path):
    data = anndata.read_h5ad(path)
    assert list(data.obs_names) == list(anndata.read_h5ad(given_path).obs_names)
    sums = data.obsm["X_nmf"].sum(axis=1)
    np.testing.assert_allclose(sums, np.where(np.arange(60) == 3, np.nan, 1), rtol=1e-4)


def check(path, w_path, clusters_path):
    data = anndata.read_h5ad(path)
    w, clusters = (pd.read_csv(table, sep="\t", index_col=0) for table in (w_path, clusters_path))
    assert list(data.var_names) == list(w.index)
    assert list(data.obs_names) == list(clusters.index)
    assert list(data.obs["cluster"].astype(int)) == list(clusters["cluster"])
    assert data.obsm["X_nmf"].shape == (12, 2)
    np.testing.assert_allclose(data.varm["W"], w, rtol=1e-5)


globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
