"""Signature Assignment beside plain non-negative least squares.

The score is that of Jiang, Wu and Rozen (2025): precision + recall + 1 - the sum of the absolute
errors over the mutations. As there, each tumour is offered the signatures of its type.
"""

import tempfile
from importlib.metadata import distribution
from pathlib import Path

import pandas as pd
from scipy.optimize import nnls
from scoreboard import Scores, beside, job, known_classes, name_of, on_all_cores, read_table, show

COSMIC = "SigProfilerAssignment/data/Reference_Signatures/GRCh37/COSMIC_v{}_{}_GRCh37.txt"
KINDS = {96: "SBS", 83: "ID", 78: "DBS"}
EXPOSURES = ["truth.tsv.gz", "published.tsv.gz"]


def cosmic(kind: str, version: str = "3.4") -> pd.DataFrame:
    path = distribution("SigProfilerAssignment").locate_file(COSMIC.format(version, kind))
    return read_table(Path(str(path)))


def tumour_scores(found: pd.DataFrame, truth: pd.DataFrame) -> pd.Series:
    right = ((found > 0) & (truth > 0)).sum()
    error = (found - truth).abs().sum() / truth.sum()
    return (right / (found > 0).sum()).fillna(0) + right / (truth > 0).sum() + 1 - error


def score(matrix: Path, exposures: Path) -> Scores:
    counts, truth, types = read_table(matrix), read_table(exposures), known_classes(matrix)
    kind = KINDS[len(counts)]
    # Version 3.4 split some signatures that the benchmarks have whole.
    catalogue = cosmic(kind).combine_first(cosmic(kind, "3.2")).loc[counts.index]
    ours, plain = [], []
    for _, tumours in types.groupby(types):
        known = truth[tumours.index]
        known = known[(known.sum(axis=1) > 0) & known.index.isin(catalogue.columns)]
        offered = catalogue[known.index]
        with tempfile.NamedTemporaryFile(suffix=".tsv") as file:
            offered.to_csv(file.name, sep="\t")
            flags = ["--catalogue", file.name, "--bootstraps", 0]
            with job("signature-assignment", counts[tumours.index], *flags) as out:
                ours.append(tumour_scores(read_table(out / "h.tsv"), known))
        fits = {tumour: nnls(offered, counts[tumour])[0] for tumour in tumours.index}
        plain.append(tumour_scores(pd.DataFrame(fits, known.index), known))
    return {
        "set": name_of(matrix),
        "against": exposures.name.split(".")[1],
        "assignment": pd.concat(ours).mean(),
        "least squares": pd.concat(plain).mean(),
    }


def show_folder(folder: Path) -> None:
    pairs = [
        (path, beside(path, ending))
        for path in sorted(folder.glob("*.tsv*"))
        for ending in EXPOSURES
    ]
    if sets := [(matrix, exposures) for matrix, exposures in pairs if exposures.exists()]:
        rows = on_all_cores(lambda pair: score(*pair), sets)
        show(f"Signatures of tumours in {folder}", rows, "assignment", ["least squares"])
