"""The server under load, and with many stored jobs."""

import gzip
import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from measure import BINARY, GOLUB, Row, cells, output, planted, seconds

CLIENTS = 100
PAUSE = 0.1
CLASSIFIERS = ["curl/classify.sh", "perl/classify.pl", "ruby/classify.rb"]


@contextmanager
def server(folder: str, *flags: str, prefix: Sequence[str] = ()) -> Iterator[tuple[str, int]]:
    """Its address and process id, once it listens."""
    command = [*prefix, BINARY, "serve", "--listen", "127.0.0.1:0", "--data-dir", folder, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"http://([^/]+)/soap", line) for line in process.stderr or [])
            yield next(filter(None, lines))[1], process.pid
        finally:
            process.terminate()


def call(connection: http.client.HTTPConnection, operation: str, fields: str) -> str:
    envelope = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>{}</s:Body></s:Envelope>'
    connection.request(
        "POST", "/soap", envelope.format(f"<{operation}>{fields}</{operation}>").encode()
    )
    reply = connection.getresponse()
    text = reply.read().decode()
    if reply.status != 200:
        raise RuntimeError(text)
    return text


def upload(address: str, path: Path) -> str:
    reply = output(
        "curl",
        "--silent",
        "--fail",
        "--noproxy",
        "*",
        "-X",
        "POST",
        "-T",
        path,
        f"{address}/matrices",
    )
    return str(json.loads(reply)["matrixId"])


def launch(address: str, options: str) -> str:
    fields = f"<matrixId>{upload(address, GOLUB)}</matrixId>"
    fields += f"<sampleClassification>{options}</sampleClassification>"
    return str(
        re.findall(
            "<jobId>.*</jobId>", call(http.client.HTTPConnection(address), "launchAnalysis", fields)
        )[0]
    )


def slowest_percent(address: str, job: str, beside: Path | None) -> float:
    """The 99th percentile of getStatus: for five seconds, or while that file is uploaded."""
    waits: list[float] = []
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        other = pool.submit(lambda: upload(address, beside) if beside else time.sleep(5))

        def poll(client: int) -> None:
            connection = http.client.HTTPConnection(address)
            time.sleep(PAUSE * client / CLIENTS)
            while not other.done():
                start = time.perf_counter()
                call(connection, "getStatus", job)
                waits.append(time.perf_counter() - start)
                time.sleep(PAUSE)

        list(pool.map(poll, range(CLIENTS)))
        other.result()
    return float(np.percentile(waits, 99))


def finished_job(address: str) -> str:
    job = launch(address, "<rank>2</rank><runs>2</runs>")
    while "finished" not in call(http.client.HTTPConnection(address), "getStatus", job):
        time.sleep(PAUSE)
    return job


def load() -> Iterator[Row]:
    large = planted(6000, 500, 23)
    with tempfile.TemporaryDirectory(dir="target") as folder, server(folder) as (address, pid):
        idle = slowest_percent(address, finished_job(address), None)
        job = launch(address, "<stop>never</stop><maxIterations>10000000</maxIterations>")
        try:
            busy = slowest_percent(address, job, large)
        finally:
            call(http.client.HTTPConnection(address), "deleteJob", job)
        peak = peak_megabytes(pid)
    size = large.stat().st_size / 1e6
    work = f"99th percentile of {CLIENTS} clients' polls, beside a job and a {size:.0f} MB upload"
    yield Row(work, busy, "when idle", idle, f"no error; the server peaks at {peak:.0f} MB")


def start_up() -> Iterator[Row]:
    times = []
    with tempfile.TemporaryDirectory(dir="target") as folder:
        with server(folder) as (address, _):
            finished_job(address)
        [first] = Path(folder, "jobs").iterdir()
        for numbers in (range(1, 1000), range(1000, 10_000)):
            for number in numbers:
                shutil.copytree(
                    first,
                    first.with_name(f"{number:032x}"),
                    ignore=shutil.ignore_patterns("results", "matrix"),
                )
            starts = []
            for _ in range(3):
                start = time.perf_counter()
                with server(folder):
                    starts.append(time.perf_counter() - start)
            times.append(min(starts))
    yield Row(
        "Start-up with 10,000 stored jobs",
        times[1],
        remark=f"{times[1] / times[0]:.1f} times that with 1,000",
    )


def under_pressure() -> Iterator[Row]:
    """Uploads and launches that are small to send and costly to do, all at once."""
    vast = b"%%MatrixMarket matrix coordinate real general\n5000000 1000000 1\n1 1 1\n"
    labels = b"".join(b"%s%d\t1\t2\n" % (b"%x" % (7**60 * i) * 20, i) for i in range(400_000))
    uploads = [vast, gzip.compress(labels, 1), cells(20000, 10000, 10_000_000).read_bytes()]
    with (
        tempfile.TemporaryDirectory(dir="target") as folder,
        capped(10**9) as cap,
        server(folder, prefix=cap) as (address, pid),
    ):
        job = finished_job(address)
        matrix = json.loads(post(address, "/matrices", vast)[1])["matrixId"]
        form = f"analysis=consensus-nmf&matrix={matrix}"
        requests = [("/matrices", body) for body in uploads] * 6
        requests += [("/matrices?genesIn=columns", uploads[2])] * 2
        requests += [("/launch", (form + f"&sources={matrix}" * 12).encode())] * 6
        requests += [("/launch", f"{form}&sources={matrix}".encode())] * 6
        waits = []
        with ThreadPoolExecutor(len(requests)) as pool:
            replies = [pool.submit(post, address, *request) for request in requests]
            while not all(reply.done() for reply in replies):
                waits.append(seconds(call, http.client.HTTPConnection(address), "getStatus", job))
                time.sleep(PAUSE)
        statuses = Counter(reply.result()[0] for reply in replies)
        remark = f"statuses {dict(statuses)}; the server peaks at {peak_megabytes(pid):.0f} MB"
    work = f"The slowest poll, beside {len(requests)} costly requests under a cap of 1 GB"
    yield Row(work, max(waits), remark=remark)


@contextmanager
def capped(limit: int) -> Iterator[list[str]]:
    """The start of a command that runs with so much memory, in a control group below our own."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().split())
    if "memory" not in groups:
        yield ["systemd-run", "--user", "--scope", f"--property=MemoryMax={limit}"]
        return
    group = Path(f"/sys/fs/cgroup/memory{groups['memory']}", "bionmf-bench")
    group.mkdir()
    try:
        (group / "memory.limit_in_bytes").write_text(str(limit))
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        group.rmdir()


def post(address: str, path: str, body: bytes) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection(address)
    connection.request("POST", path, body)
    reply = connection.getresponse()
    return reply.status, reply.read()


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def faces() -> Iterator[Row]:
    """The example's job through each client, against a local run. Each is the best of five."""
    python = "import bionmf, sys; bionmf.run('sample-classification', sys.argv[1], seed=1)"
    with tempfile.TemporaryDirectory(dir="target") as folder, server(folder) as (address, _):
        os.environ |= {"BIONMF_URL": f"http://{address}", "XDG_CONFIG_HOME": folder}
        os.environ["PYTHONPATH"] = "clients/python"
        os.environ["PATH"] += f":{Path(BINARY).parent.resolve()}"
        local = [BINARY, "run", "sample-classification", GOLUB, "--seed=1", "--out"]

        def best(before: Sequence[object], *after: str) -> float:
            outs = (tempfile.mkdtemp(dir=folder) for _ in range(5))
            return min(seconds(output, *before, out, *after) for out in outs)

        alone = best(local)
        imports = best([sys.executable, "-c", "import bionmf"])
        for name, time_taken in [
            ("bionmf run --server", best(local, f"--server=http://{address}")),
            ("Python, once imported", best([sys.executable, "-c", python, GOLUB]) - imports),
            ("SOAP, bare", min(seconds(bare_soap, address) for _ in range(5))),
            *((name, best([f"clients/{name}", GOLUB], "seed=1")) for name in CLASSIFIERS),
        ]:
            remark = f"adds {time_taken - alone:.2f} s"
            yield Row(f"The example through {name}", time_taken, "a local run", alone, remark)

        large = planted(6000, 500, 23)
        read = min(seconds(output, BINARY, "inspect", large) for _ in range(3))
        sent = min(seconds(upload, address, large) for _ in range(3))
        size = large.stat().st_size / 1e6
        yield Row(f"Uploading {size:.0f} MB", sent, "reading it locally", read)


def bare_soap(address: str) -> None:
    job = launch(address, "<seed>1</seed>")
    connection = http.client.HTTPConnection(address)
    call(connection, "getStatus", f"{job}<wait>50</wait>")
    call(connection, "getResults", job)
