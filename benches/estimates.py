"""What `--dry-run` foretells of each analysis, against what the job then takes."""

import gzip
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from jobs import analyses, expression, lines
from measure import BINARY, Row, cells, made, our_job, output

SHAPES = [(3000, 30), (15000, 150), (1500, 1500)]
UNITS = {"s": 1, "m": 60, "h": 3600}


def compare(name: str, *arguments: object) -> Row:
    plan = output(BINARY, "run", *arguments, "--threads", 1, "--dry-run")
    foretold = int(re.findall(r"about (\d+) MB", plan)[0])
    [(count, unit)] = re.findall(r"roughly (\d+)(\w)", plan)
    seconds, megabytes = our_job(*arguments)
    remark = f"{megabytes:.0f} MB, foretold {foretold} MB: {foretold / megabytes:.2f}"
    return Row(name, seconds, "foretold", int(count) * UNITS[unit], remark)


def packed_gene_sets() -> Path:
    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        with gzip.open(path, "wt", compresslevel=1) as file:
            for term in range(20_000):
                genes = (f"g{i}" for i in random.integers(15000, size=200))
                print(f"term{term}", "-", *genes, sep="\t", file=file)

    return made("many-sets.gmt.gz", make)


def unusual_inputs() -> Iterator[tuple[str, list[object]]]:
    matrix, few = expression(15000, 150, 1), ["--runs", 2, "--max-iterations", 10]
    clusters = analyses(15000, 150)["enrichment"]["clusters"]
    sets = ["--clusters", clusters, "--gene-sets", packed_gene_sets()]
    yield "enrichment, a gzipped GMT", ["enrichment", matrix, *sets]
    rows = (f"{'g' * 900}{i}\t{i % 7}\t{i % 5 + 1}\t{i % 3}" for i in range(60_000))
    yield "standard-nmf, long labels", ["standard-nmf", lines("long-labels.tsv", rows), *few]
    head = ["%%MatrixMarket matrix coordinate real general", "700000 30000 2500"]
    block = (f"{i + 1} {j + 1} {1 + i * j % 7}" for i in range(50) for j in range(50))
    vast = lines("vast.mtx", iter([*head, *block]))
    sparse = cells(20000, 10000, 10_000_000)
    for analysis in ("standard-nmf", "sample-classification"):
        yield f"{analysis}, a block in a vast matrix", [analysis, vast, "--rank", 2, *few]
        yield f"{analysis}, sparse", [analysis, sparse, "--rank", 5, *few]


def estimates() -> Iterator[Row]:
    for genes, samples in SHAPES:
        matrix = expression(genes, samples, 1)
        shape = f"{genes:,} x {samples:,}"
        for analysis, options in analyses(genes, samples).items():
            flags = [part for name, value in options.items() for part in (f"--{name}", value)]
            if genes * samples > 1e6 and analysis in ("biclustering", "sample-classification"):
                flags += ["--rank", "3", "--runs", "3"]
            yield compare(f"{analysis}, {shape}", analysis, matrix, *flags)
        with tempfile.TemporaryDirectory(dir="target") as fit:
            output(BINARY, "run", "standard-nmf", matrix, "--rank", 5, "--out", fit)
            yield compare(f"projection, {shape}", "projection", matrix, "--basis", fit)
    for name, arguments in unusual_inputs():
        yield compare(name, *arguments)
