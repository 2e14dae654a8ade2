"""The two-sided test, xMotif, Consensus NMF and GFA on real data, with their defaults.

python benches/real_data.py FOLDER [airway | null | xmotif | sources | gfa]...

It needs numpy and pandas, and for airway R's limma and edgeR. docs/accuracy.md lists the files of
FOLDER. BIONMF names another build to measure.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("BIONMF", ROOT / "target/release/bionmf")
FOLDER = Path(sys.argv[1]).resolve()
VIEWS = [FOLDER / f"breast-train-{view}.tsv.gz" for view in ("mrna", "mirna", "protein")]
EXAMPLE = ROOT / "examples/golub.tsv"


def run(*words: object, seed: int = 1) -> Path:
    out = Path(tempfile.mkdtemp(dir="."))
    command = [BINARY, "run", *words, "--out", out, "--seed", seed, "--threads", 1]
    subprocess.run([str(part) for part in command], check=True, capture_output=True)
    return out


def read(path: Path) -> Any:
    return pd.read_csv(path, sep="\t", index_col=0)


def save(table: Any, name: str) -> str:
    table.to_csv(name, sep="\t", na_rep="NA", index_label="name")
    return name


def significant(*words: object) -> set[str]:
    genes = read(run("two-sided-test", *words) / "genes.tsv")
    return set(genes.index[genes.significant])


def airway() -> None:
    matrix, sheet = FOLDER / "airway.tsv.gz", FOLDER / "airway.classes.tsv"
    subprocess.run(["Rscript", ROOT / "benches/voom.R", matrix, sheet, "voom.tsv"], check=True)
    voom = read(Path("voom.tsv"))
    for procedure, column in [("bh", "BH"), ("permutation", "holm")]:
        flags = ["--block-column", "donor", "--procedure", procedure]
        ours = significant(matrix, "--classes", sheet, *flags)
        theirs = set(voom.index[voom[column] <= 0.05])
        print(
            f"{procedure}: {len(ours)} genes; limma-voom {len(theirs)}; both {len(ours & theirs)}"
        )


def null() -> None:
    """Three random pairs of ALL's B-cell samples, which differ in nothing but chance."""
    classes = read(FOLDER / "all.classes.tsv")["class"]
    values = read(FOLDER / "all.tsv.gz").loc[:, classes == "B"]
    false = Counter[str]()
    for seed in range(200):
        drawn = values.sample(6, axis=1, random_state=seed)
        sheet = pd.DataFrame({"class": list("ababab"), "pair": list("112233")}, drawn.columns)
        words = [save(drawn, "m.tsv"), "--classes", save(sheet, "c.tsv"), "--block-column", "pair"]
        for procedure in ("permutation", "bh"):
            false[procedure] += bool(significant(*words, "--procedure", procedure))
    print(f"Of 200 sets, those with a false gene: {dict(false)}")


def xmotif() -> None:
    truth = read(FOLDER / "breast-test.classes.tsv")["class"]
    flags = ["--classes", FOLDER / "breast-train.classes.tsv"]
    flags += ["--predict", FOLDER / "breast-test-mrna.tsv.gz"]
    right = []
    for seed in range(1, 21):
        predicted = read(run("xmotif", VIEWS[0], *flags, seed=seed) / "predictions/1.tsv")
        right.append(int((predicted.predictedClass == truth[predicted.index]).sum()))
    print(f"breast, right of {len(truth)} for each seed: {right}")
    flags = ["--classes", ROOT / "examples/golub-classes.tsv", "--leave-one-out"]
    for seed in range(1, 4):
        lines = (run("xmotif", EXAMPLE, *flags, seed=seed) / "leave-one-out.tsv").read_text()
        print(f"the example, seed {seed}: {lines.splitlines()[-1]}")


def sources() -> None:
    """Two true views of 40 breast tumours, and a third: true, shuffled, or of shuffled genes."""
    mrna, mirna = read(VIEWS[0]), read(VIEWS[1])
    verdicts = Counter[tuple[str, str]]()
    for seed in range(20):
        random = np.random.default_rng(seed)
        samples = random.choice(mrna.columns, 40, replace=False)
        true = [save(mrna[samples][::2], "a.tsv"), save(mirna[samples], "b.tsv")]
        third = mrna[samples][1::2]
        noise = pd.DataFrame(random.permuted(third.to_numpy(), axis=1), third.index, samples)
        shuffled = third.set_axis(random.permutation(samples), axis=1)
        for kind, table in [("true", third), ("shuffled", shuffled), ("noise", noise)]:
            out = run("consensus-nmf", *true, save(table, "c.tsv"), "--rank", 3)
            found = read(out / "sources.tsv").verdict
            verdicts.update(zip(["true", "true", kind], found, strict=True))
    print(f"Sources by what they are and what they were called: {dict(verdicts)}")


def gfa() -> None:
    example = read(EXAMPLE)
    halves = [save(example[::2], "odd.tsv"), save(example[1::2], "even.tsv")]
    lists = [read(run("gfa", *halves, seed=seed) / "components.tsv") for seed in range(1, 6)]
    shared = [int((found.robust & (found.views == "odd, even")).sum()) for found in lists]
    print(f"the example, robust shared components: {shared}")

    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    scores = [read(run("gfa", *VIEWS, seed=seed) / "scores.tsv").iloc[:, :5] for seed in (1, 2, 3)]
    seconds = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before) / 3
    alike = [scores[0].corrwith(other).abs().round(2).tolist() for other in scores[1:]]
    print(f"breast, {seconds:.1f} s; c1 to c5 of seeds 2 and 3 against those of seed 1: {alike}")

    random = np.random.default_rng(1)
    whole = [read(view) for view in VIEWS]
    hidden = [random.random(view.shape) < 0.1 for view in whole]
    holed = [save(whole[at].mask(hidden[at]), f"{at}.tsv") for at in range(3)]
    for seed in (1, 2, 3):
        out = run("gfa", *holed, seed=seed)
        misses = [(read(out / f"predicted/{at + 1}.tsv") - whole[at]) for at in range(3)]
        errors = [np.sqrt((misses[at].to_numpy()[hidden[at]] ** 2).mean()) for at in range(3)]
        print(f"seed {seed}, each view's error on hidden cells: {np.round(errors, 3)}")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    cases = {case.__name__: case for case in [airway, null, xmotif, sources, gfa]}
    for chosen in sys.argv[2:] or cases:
        cases[chosen]()
