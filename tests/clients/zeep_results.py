"""Reads finished jobs by typed replies alone, and holds them against their files.

zeep_results.py SERVER JOB...
"""

import csv
import io
import sys

import requests
import zeep
from lxml import etree

server, *jobs = sys.argv[1:]
client = zeep.Client(f"{server}/soap?wsdl")
TYPES = {"text": str, "integer": int, "number": float, "boolean": bool}
NAMES = {"ranks": "rank", "groups": "group", "samples": "sample", "genes": "gene", "facts": "fact"}
NAMES |= {"warnings": "warning"}
ONLY_IN_FILE = {"provenance", "sharing", "options"}


def assert_holds(reply, summary):
    if isinstance(summary, dict):
        for name in summary.keys() - ONLY_IN_FILE:
            assert_holds(reply[NAMES.get(name, name)], summary[name])
    elif isinstance(summary, list):
        for typed, plain in zip(reply, summary, strict=True):
            assert_holds(typed, plain)
    else:
        assert reply == summary, (reply, summary)


def is_number(text):
    try:
        return float(text) is not None
    except ValueError:
        return False


def assert_table_is_its_file(job, name, text):
    header, *lines = (line for line in csv.reader(io.StringIO(text), "excel-tab") if line[1:])
    page = client.service.getTable(job, name, offset=len(lines) // 2, limit=5)
    assert ([column.name for column in page.column], page.total) == (header, len(lines)), name
    lines = lines[len(lines) // 2 :][:5]
    for row, line in zip(page.row, lines, strict=True):
        for cell, column, written in zip(row.cell, page.column, line, strict=True):
            kind = TYPES[column.type]
            if cell is None:
                # zeep gives None for an empty text too.
                assert written in ("NA", "unassigned", ""), (name, column, written)
            else:
                expected = written == "true" if kind is bool else kind(written.removeprefix("'"))
                assert type(cell) is kind and cell == expected, (name, column, cell)
                is_label = column is page.column[0] or column.name in ("name", "cluster")
                assert kind is not str or is_label or not is_number(cell), (name, column)
    as_json = requests.get(
        f"{server}/api/v1/jobs/{job}/tables/{name}?offset={page.total // 2}&limit=5"
    ).json()
    rows = [[None if cell == "" else cell for cell in row] for row in as_json["rows"]]
    assert rows == [row.cell for row in page.row], name


for job in jobs:
    results = client.service.getResults(job)
    files = {file.name: file.url for file in results.file}
    summary = requests.get(files["summary.json"]).json()
    assert_holds(results, summary)
    as_json = requests.get(f"{server}/api/v1/jobs/{job}/results").json()
    assert (as_json.get("verdict"), as_json["fact"]) == (results.verdict, summary.get("facts", []))
    assert client.service.getTable(job, results.mainTable).column, results.analysis
    for name, url in files.items():
        if name.endswith(".tsv") and name != "motifs.tsv":
            assert_table_is_its_file(job, name, requests.get(url).text)
    print(results.analysis)

# A field of a later release, at the end of a reply, must not stop a strict client.
with client.settings(raw_response=True):
    reply = etree.fromstring(client.service.getResults(jobs[0]).content)
for element in reply.iter("{urn:bionmf:v1}result", "{urn:bionmf:v1}file"):
    etree.SubElement(element, "{urn:bionmf:later}field").text = "1"
operation = client.service._binding.get("getResults")
assert operation.process_reply(reply).answer
