"""The weight of a large job's report, and how long a search in it takes in Chromium."""

import json
import os
import re
import subprocess
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import BINARY, Row, made, output

# From the first key, with the table still packed, until its row is painted.
SEARCH = """
const [rows, name] = arguments;
const box = [...document.querySelectorAll(`[data-rows="${rows}"][data-packed]`)].pop();
const field = box.querySelector("input");
const start = performance.now();
field.value = name;
field.oninput();
do await new Promise(requestAnimationFrame);
while (box.querySelector("td").textContent !== name);
return (performance.now() - start) / 1000;
"""


def counts(genes: int, samples: int) -> Path:
    """Of four classes, under names that are as hard to pack as Ensembl's and 10x's."""

    def make(path: Path) -> None:
        random = np.random.default_rng(1)
        means = random.lognormal(1, 1, (genes, 1)) * random.lognormal(0, 0.5, (genes, 4))
        ids = [f"ENSG{at:011}" for at in np.sort(random.choice(290_000, genes, replace=False))]
        codes = ["".join(own) + "-1" for own in random.choice(list("ACGT"), (samples, 16))]
        values = random.poisson(means[:, random.integers(4, size=samples)])
        pd.DataFrame(values, ids, codes).to_csv(path, sep="\t")

    return made(f"named-{genes}x{samples}.tsv", make)


@contextmanager
def chromium() -> Iterator[Callable[[str, object], Any]]:
    def post(url: str, body: object) -> Any:
        with urllib.request.urlopen(url, json.dumps(body).encode()) as reply:
            return json.load(reply)["value"]

    flags = ["--headless", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        ready = next(line for line in driver.stdout or [] if "successfully" in line)
        url = f"http://127.0.0.1:{re.findall('[0-9]+', ready)[-1]}"
        wanted = {"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}
        try:
            session = post(f"{url}/session", wanted)["sessionId"]
            yield lambda path, body: post(f"{url}/session/{session}/{path}", body)
        finally:
            urllib.request.urlopen(f"{url}/shutdown").close()


def large_reports() -> Iterator[Row]:
    for genes, samples in [(60_000, 40), (200, 50_000)]:
        matrix = counts(genes, samples)
        table = pd.read_csv(matrix, sep="\t", index_col=0)
        name = table.index[-1] if genes > samples else table.columns[-1]
        with tempfile.TemporaryDirectory(dir="target") as out, chromium() as browser:
            output(BINARY, "run", "sample-classification", matrix, "--runs", 3, "--out", out)
            report = Path(out, "report.html").resolve()
            weight = len(re.sub('src="data:[^"]*"', "", report.read_text()).encode())
            browser("url", {"url": report.as_uri()})
            time = browser("execute/sync", {"script": SEARCH, "args": [max(genes, samples), name]})
        remark = f"{weight / 1e6:.2f} MB before figures"
        yield Row(f"A search in the report of {genes:,} x {samples:,}", time, remark=remark)
