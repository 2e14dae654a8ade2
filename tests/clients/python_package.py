"""Uses the Python package as its page says, here and on a server: python_package.py REPOSITORY."""

import importlib.metadata
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import anndata
import bionmf
import numpy as np
import pandas as pd
import scipy

root = Path(sys.argv[1])
page = (root / "docs/python.md").read_text(encoding="utf-8")
example = {}
exec(
    re.findall("```python\n(.*?)```", page, re.S)[0].replace("examples/", f"{root}/examples/"),
    example,
)
assert example["result"].recommended_rank == 3
assert example["placed"]["h"].shape == (3, 5)

random = np.random.default_rng(1)
values = random.poisson(random.gamma(1, 3, (40, 2)) @ random.gamma(1, 3, (2, 8)))
genes = ["007", "NA", "=x", "Zoë", *(f"g{i}" for i in range(36))]
frame = pd.DataFrame(values, genes, [f"s{j}" for j in range(8)])
cells = anndata.AnnData(frame.T.astype("float32"))
here = bionmf.run("standard-nmf", frame, rank=2, seed=1)
assert list(here["k2/w"].index) == genes, here["k2/w"].index
for data in (values, scipy.sparse.csr_array(values), cells):
    other = bionmf.run("standard-nmf", data, rank=2, seed=1, acceleration=True)
    assert np.allclose(other["k2/w"].to_numpy(), here["k2/w"].to_numpy(), atol=1e-5), type(data)
folder = other.folder
del other
assert not folder.exists()

with tempfile.TemporaryDirectory() as out:
    first = bionmf.run("standard-nmf", frame, rank=2, seed=1, out=out)
    bionmf.run("standard-nmf", frame.iloc[:, :6], rank=3, seed=2, out=out, overwrite=True)
    assert list(first) == list(here) and first["k2/h"].equals(here["k2/h"])
    assert bionmf.run("projection", frame, basis=first)["h"].shape == (2, 8)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "cells.h5ad")
    for stored in (cells.X, scipy.sparse.csr_matrix(cells.X)):
        anndata.AnnData(stored, cells.obs, cells.var).write_h5ad(path)
        backed = anndata.read_h5ad(path, backed="r")
        assert bionmf.run("standard-nmf", backed[:6], rank=2)["k2/h"].shape == (2, 6)
        assert bionmf.run("standard-nmf", backed, rank=2)["k2/h"].shape == (2, 8)
        assert backed.filename == path and backed.X[:].sum() == values.sum()
        backed.file.close()

result = example["result"]
assert (result.verdict, result.w.shape, result.h.shape) == ("clear", (5000, 3), (3, 38))
for copy in (pickle.loads(pickle.dumps(result)), bionmf.load(result.folder)):
    assert copy.clusters.equals(result.clusters) and copy["recommended/w"].equals(result.w)
with_lengths = frame.assign(Length=1000 + 7 * np.arange(40))[["Length", *frame.columns]]
with warnings.catch_warnings(record=True, action="always") as caught:
    assert bionmf.standard_nmf(with_lengths, rank=2).h.shape == (2, 8)
assert any(one.category is bionmf.ResultWarning and "Length" in str(one.message) for one in caught)

kinds = list("aaaabbbb")
cells.obs["kind"] = kinds
cells.obs["note"] = pd.Series(["x", None, 3, "y", np.nan, "z", "v", "w"], cells.obs_names)
by_name = dict(zip(frame.columns, kinds, strict=True))
p_values = [
    bionmf.two_sided_test(data, classes=classes, seed=1)["genes"].p.to_numpy()
    for data, classes in [
        (frame, kinds),
        (frame, by_name),
        (values, kinds),
        (cells, "kind"),
        (frame, pd.array(kinds, "string")),
        (pd.DataFrame(values)[[0, 4, 1, 5, 2, 6, 3, 7]], pd.Series(kinds)),
    ]
]
assert all(np.allclose(p, p_values[0]) for p in p_values) and cells.obs["kind"].dtype == object
turned = bionmf.two_sided_test(frame.T, genes_in="columns", classes=kinds, seed=1)
assert np.allclose(turned["genes"].p, p_values[0])
numbered = bionmf.standard_nmf(frame.set_axis(range(1, 41)), drop_samples=frame.columns[:2])
assert (numbered.w.index[0], numbered.h.columns[0]) == ("1", "s2")
with warnings.catch_warnings(record=True, action="always") as caught:
    bionmf.standard_nmf(frame, layer="counts")
assert any("no layers" in str(one.message) for one in caught)
sets = {"first": genes[4:14], "second": genes[14:30]}
enriched = bionmf.enrichment(frame, clusters=sets, gene_sets=sets)["enrichment"]
assert enriched.term.to_dict() == {"first": "first", "second": "second"}, enriched
dropped = bionmf.sample_classification(frame, rank=2, drop_genes=genes[4:9])
assert "Left out 5 genes" in str(dropped.summary["preprocessing"])

counts = pd.read_csv(root / "examples/cells.tsv", sep="\t", index_col=0).T.astype("float32")
counts.iloc[5] = 0
adata = anndata.AnnData(np.log1p(counts), layers={"counts": scipy.sparse.csr_matrix(counts)})
found = bionmf.tl.gene_programs(adata, layer="counts", rank=4, runs=5, seed=1)
usages = adata.obsm["X_programs"]
assert np.isnan(usages[5]).all() and np.allclose(usages[6], found.h[adata.obs_names[6]])
assert adata.obs["programs"].isna().iloc[5] and adata.varm["programs"].shape == (adata.n_vars, 4)
scores = adata.varm["programs"]
adata.var["symbol"] = adata.var_names
adata.var_names = [f"id{i}" for i in range(adata.n_vars)]
bionmf.tl.gene_programs(adata, layer="counts", rank=4, runs=5, seed=1, label_column="symbol")
assert np.array_equal(adata.varm["programs"], scores, equal_nan=True)
tumours = anndata.AnnData(example["golub"].T.astype("float32"))
bionmf.tl.sample_classification(tumours, rank=range(2, 5), seed=1)
assert list(tumours.obs["classes"].astype(int)) == list(result.clusters)
with tempfile.TemporaryDirectory() as folder:
    for data in (adata, tumours):
        data.write_h5ad(Path(folder, "saved.h5ad"))

# The program comes from our own distribution, and never from the stranger that is called bionmf.
distribution = re.findall('^name = "(.*)"', (root / "pyproject.toml").read_text(), re.M)[0]
assert f"pip install wheels/{distribution.replace('-', '_')}-" in page
with tempfile.TemporaryDirectory() as site:
    sys.path.insert(0, site)
    for name, is_ours in (("bionmf", False), (distribution, True)):
        program = Path(site, name + "-bin", "bionmf").resolve()
        record = Path(site, name.replace("-", "_") + "-1.dist-info", "RECORD")
        for file in (program, record):
            file.parent.mkdir()
        program.touch()
        record.write_text(f"{program},,")
        importlib.metadata.MetadataPathFinder().invalidate_caches()
        assert (bionmf.program() == program) == is_ours, name
    sys.path.remove(site)

with tempfile.TemporaryDirectory() as data:
    serve = [sys.executable, "-m", "bionmf", "serve", "--listen=127.0.0.1:0", f"--data-dir={data}"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(filter(None, (re.search("http://[^/]+", line) for line in server.stderr)))[0]
            there = bionmf.run("standard-nmf", frame, rank=2, seed=1, server=url)
            assert there["k2/h"].equals(here["k2/h"])
            refusals = []
            for place in (None, url):
                try:
                    bionmf.run("standard-nmf", frame, rank=30, server=place)
                except bionmf.Refusal as raised:
                    refusal = pickle.loads(pickle.dumps(raised))
                    refusals.append((refusal.code, refusal.option, str(refusal)))
            assert refusals[0] == refusals[1] and refusals[0][:2] == ("badOption", "rank")
        finally:
            server.terminate()
print("done")
