"""Jobs with many samples or many sweeps, each against the binary that BIONMF_BASELINE names."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jobs import expression, lines
from measure import BINARY, Row, against_baseline, made, our_job, output
from score_mutations import cosmic
from signatures import COMMON, mixtures


def eight_groups() -> Iterator[Row]:
    def job(samples: int) -> list[object]:
        classes = lines(f"eight-{samples}.tsv", (f"s{j}\tc{j % 8}" for j in range(samples)))
        matrix = expression(2000, samples, 1)
        return ["two-sided-test", matrix, "--classes", classes, "--input", "linear"]

    few, megabytes = our_job(*job(1000))
    many = against_baseline("Two-sided test, eight groups, 2,000 x 10,000", *job(10_000))
    growth = f"{many.ours / few:.1f} times the time of 1,000 samples, which take {megabytes:.0f} MB"
    yield many._replace(remark=f"{many.remark}; {growth}")


def biclusters() -> Iterator[Row]:
    yield against_baseline("Biclustering, 15,000 x 150", "biclustering", expression(15_000, 150, 1))


def gfa_views() -> Iterator[Row]:
    """BREAST names the folder of the breast views that benches/real_data.py reads."""
    if "BREAST" in os.environ:
        kinds = ["mrna", "mirna", "protein"]
        views = [Path(os.environ["BREAST"], f"breast-train-{kind}.tsv.gz") for kind in kinds]
        yield against_baseline("GFA, three breast views", "gfa", *views)
    views = [expression(15_000, 150, seed) for seed in (1, 2)]
    yield against_baseline("GFA, two views of 15,000 x 150", "gfa", *views)


def gfa_model() -> Iterator[Row]:
    views = [expression(25_000, 95, seed) for seed in (1, 2, 3)]
    row = against_baseline("GFA, three views of 25,000 x 95", "gfa", *views)
    with tempfile.TemporaryDirectory(dir="target") as folder:
        output(BINARY, "run", "gfa", *views, "--out", folder, "--seed", 1)
        megabytes = Path(folder, "model.json").stat().st_size / 1e6
    yield row._replace(remark=f"{row.remark}; a model of {megabytes:.0f} MB")


def many_tumours() -> Iterator[Row]:
    """TUMOURS names a matrix of real counts, to take the place of the made-up ones."""

    def make(path: Path) -> None:
        mixtures(cosmic("SBS")[COMMON], 3000, 0.01, 5000)[0].to_csv(path, sep="\t")

    counts = os.environ.get("TUMOURS") or made("tumours-3000.tsv", make)
    yield against_baseline(
        "Signatures of many tumours, ranks 1 to 12", "signatures", counts, "--rank-max", 12
    )


def cosmic_assignment() -> Iterator[Row]:
    known = cosmic("SBS")
    counts, _ = mixtures(known, 300, 0.01, 5000)
    tumours = made("tumours-300.tsv", lambda path: counts.to_csv(path, sep="\t"))
    catalogue = made("cosmic.tsv", lambda path: known.to_csv(path, sep="\t"))
    job = ["signature-assignment", tumours, "--catalogue", catalogue]
    yield against_baseline("Assigning 300 tumours to COSMIC's signatures", *job)
