"""Makes up the examples of cells, mutations and patients. Run it in this folder."""

from itertools import product

import numpy as np
import pandas as pd

random = np.random.default_rng(1)
KINDS = ["alpha", "beta", "gamma", "cycle"]


def cells(count: int = 450, genes: int = 400, markers: int = 30) -> None:
    """Three types of cell, and a cycle that a third of each type is in."""
    names = [f"{kind}{at + 1}" for kind in KINDS for at in range(markers)]
    names += [f"other{at + 1}" for at in range(genes - len(names))]
    programs = np.tile(random.lognormal(0, 0.8, (genes, 1)), len(KINDS))
    for program in range(len(KINDS)):
        programs[program * markers : (program + 1) * markers, program] *= random.uniform(
            4, 10, markers
        )
    types = np.arange(count) % 3
    cycling = random.uniform(0.2, 0.7, count) * (random.random(count) < 1 / 3)
    usages = np.vstack([np.eye(3)[:, types] * (1 - cycling), cycling])
    means = programs / programs.sum(axis=0) @ usages * random.lognormal(6.7, 0.3, count)
    barcodes = [f"cell{at + 1}" for at in range(count)]
    table = pd.DataFrame(random.poisson(means), pd.Index(names, name="gene"), barcodes)
    table.to_csv("cells.tsv", sep="\t")
    known = pd.DataFrame({"cell": barcodes, "type": np.array(KINDS)[types]})
    known.to_csv("cell-types.tsv", sep="\t", index=False)
    with open("cell-gene-sets.gmt", "w") as file:
        for first in range(0, genes, markers):
            title = (
                KINDS[first // markers]
                if first < markers * len(KINDS)
                else f"set{first // markers + 1}"
            )
            print(title, "made up", *names[first : first + markers], sep="\t", file=file)
    with open("cell-gene-lists.tsv", "w") as file:
        print("gene\tlist", file=file)
        for title, first in [("first", 0), ("second", 3 * markers)]:
            for name in names[first : first + 20] + names[-first - 6 : -first - 1]:
                print(name, title, sep="\t", file=file)


def mutations(samples: int = 60, known: int = 12) -> None:
    """A catalogue, and tumours that each have some of its first four signatures."""
    changes = ["C>A", "C>G", "C>T", "T>A", "T>C", "T>G"]
    names = [f"{a}[{change}]{b}" for change, a, b in product(changes, "ACGT", "ACGT")]
    channels = pd.Index(names, name="channel")
    peaks = random.gamma(0.6, 1, (96, known)) * random.gamma(0.4, 1, (6, known)).repeat(16, axis=0)
    signatures = (peaks / peaks.sum(axis=0) + 2e-4).round(5)
    titles = [f"Made{at + 1}" for at in range(known)]
    pd.DataFrame(signatures, channels, titles).to_csv("catalogue.tsv", sep="\t")
    exposures = random.lognormal(6.5, 0.5, (4, samples)) * (random.random((4, samples)) < 0.6)
    exposures[np.arange(samples) % 4, np.arange(samples)] += 500
    counts = random.poisson(signatures[:, :4] @ exposures)
    tumours = [f"tumour{at + 1}" for at in range(samples)]
    pd.DataFrame(counts, channels, tumours).to_csv("mutations.tsv", sep="\t")


def cohorts(genes: int = 500, markers: int = 40) -> None:
    """Two cohorts of three subtypes on two platforms. Those of the basal subtype die sooner."""
    subtypes = np.array(["basal", "luminal", "stromal"])
    names = [f"{subtype[:3].upper()}{at + 1}" for subtype in subtypes for at in range(markers)]
    names += [f"GENE{at + 1}" for at in range(genes - len(names))]
    profiles = np.tile(random.normal(9, 1.3, (genes, 1)), 3)
    for subtype in range(3):
        raised = slice(subtype * markers, (subtype + 1) * markers)
        profiles[raised, subtype] += random.uniform(0.5, 2.5, markers)
    for number, (count, shift) in enumerate([(120, 0.0), (60, 1.2)], start=1):
        kinds = random.choice(3, count, p=[0.3, 0.45, 0.25])
        patients = pd.Index([f"P{number}{at + 1:03}" for at in range(count)], name="patient")
        platform = random.normal(0, shift, (genes, 1))
        logs = profiles[:, kinds] + platform + random.normal(0, 0.9, (genes, count))
        table = pd.DataFrame(logs.round(1), pd.Index(names, name="gene"), patients)
        table.to_csv(f"cohort{number}.tsv", sep="\t")
        death = random.exponential(np.where(kinds == 0, 30, 110))
        last_visit = random.uniform(24, 120, count)
        sheet = {
            "subtype": subtypes[kinds],
            "age": random.integers(40, 80, count),
            "months": np.minimum(death, last_visit).round(1),
            "status": np.where(death < last_visit, "dead", "alive"),
        }
        pd.DataFrame(sheet, patients).to_csv(f"cohort{number}-patients.tsv", sep="\t")


cells()
mutations()
cohorts()
