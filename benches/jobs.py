"""Each analysis whole, with its defaults: through the command line, and through SOAP."""

import http.client
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
from measure import Row, made, our_job, seconds
from serving import call, server, upload

SHAPES = [(3000, 30), (15000, 150)]
Options = dict[str, Path | str]


def expression(genes: int, samples: int, seed: int) -> Path:
    """Intensities of three classes, with five more sources of variation and uneven noise."""

    def make(path: Path) -> None:
        random = np.random.default_rng(seed)
        changes = random.normal(0, 1.2, (genes, 3)) * (random.random((genes, 3)) < 0.05)
        logs = random.normal(7, 1.5, (genes, 1)) + changes[:, np.arange(samples) % 3]
        logs += random.normal(0, 0.1, (genes, 5)) @ random.normal(size=(5, samples))
        logs += random.gamma(4, 0.1, (genes, 1)) * random.normal(size=logs.shape)
        names = [f"g{i}" for i in range(genes)], [f"s{j}" for j in range(samples)]
        pd.DataFrame(np.exp2(logs).round(2), *names).to_csv(path, sep="\t")

    return made(f"expression-{genes}x{samples}-{seed}.tsv", make)


def lines(name: str, text: Iterator[str]) -> Path:
    return made(name, lambda path: path.write_text("".join(f"{line}\n" for line in text)))


def analyses(genes: int, samples: int) -> dict[str, Options]:
    other = expression(genes, samples, 2)
    classes = lines(f"classes-{samples}.tsv", (f"s{j}\tc{j % 3}" for j in range(samples)))
    clusters = lines("clusters.tsv", (f"g{i}\tlist{i // 100}" for i in range(1000)))
    terms = ("\t".join(f"g{i}" for i in range(first, first + 60)) for first in range(2900))
    sets = lines("sets.gmt", (f"term{at}\t-\t{term}" for at, term in enumerate(terms)))
    return {
        "sample-classification": {},
        "standard-nmf": {"rank": "5"},
        "biclustering": {},
        "consensus-nmf": {"sources": other, "rank": "3"},
        "two-sided-test": {"classes": classes, "input": "linear"},
        "psmf": {"factors": "20"},
        "xmotif": {"classes": classes},
        "enrichment": {"clusters": clusters, "gene-sets": sets},
        "gfa": {"view": other},
    }


def through_soap(address: str, analysis: str, matrix: Path, options: Options) -> None:
    """From the first upload until the results are in hand."""
    connection = http.client.HTTPConnection(address)

    def element(name: str, content: str) -> str:
        name = re.sub("-(.)", lambda letter: letter[1].upper(), name)
        return f"<{name}>{content}</{name}>"

    def sent(name: str, value: Path | str) -> str:
        if isinstance(value, str):
            return value
        if name in ("sources", "view"):
            return upload(address, value)
        reply = call(connection, "uploadFile", element("text", escape(value.read_text())))
        return str(re.findall("<fileId>(.*)</fileId>", reply)[0])

    fields = element("seed", "1")
    fields += "".join(element(name, sent(name, value)) for name, value in options.items())
    launch = element("matrixId", upload(address, matrix)) + element(analysis, fields)
    job = re.findall("<jobId>.*</jobId>", call(connection, "launchAnalysis", launch))[0]
    while re.search("<state>(queued|running)<", call(connection, "getStatus", job)):
        time.sleep(0.02)
    call(connection, "getResults", job)


def whole_jobs() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory(dir="target") as folder,
        server(folder, "--threads", "1") as (address, _),
    ):
        for genes, samples in SHAPES:
            matrix = expression(genes, samples, 1)
            for analysis, options in analyses(genes, samples).items():
                flags = [part for name, value in options.items() for part in (f"--{name}", value)]
                local, megabytes = our_job(analysis, matrix, *flags)
                served = seconds(through_soap, address, analysis, matrix, options)
                work = f"{analysis}, {genes:,} x {samples}"
                yield Row(work, local, "through SOAP", served, f"{megabytes:.0f} MB")
