"""Calls every operation with zeep: zeep_client.py MATRIX OUT_DIR PORT WSDL."""

import sys
import time
from pathlib import Path

import zeep

matrix_path, out, port = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
client = zeep.Client(sys.argv[4])
client.transport.session.auth = ("", "a-key-of-this-client")
offered = set(client.wsdl.bindings["{urn:bionmf:v1}" + port].all())
called = set()


def call(operation, **fields):
    called.add(operation)
    return client.bind("BioNmfService", port)[operation](**fields)


def refusal(operation, **fields):
    try:
        call(operation, **fields)
    except zeep.exceptions.Fault as fault:
        assert fault.code == ("soap:Sender" if port.endswith("12") else "soap:Client"), fault.code
        error = client.get_element("{urn:bionmf:v1}error")
        return fault.message, error.parse(fault.detail[0], client.wsdl.types)
    raise AssertionError(f"{operation} gave no fault")


analyses = {analysis.element: analysis for analysis in call("listAnalyses")}
assert "rankMax" in [option.name for option in analyses["sampleClassification"].option]

matrix = call("uploadMatrix", data=matrix_path.read_bytes(), readOptions={"header": True})
assert (matrix.rows, matrix.columns) == (200, 12), matrix

options = {"rankMax": 3, "runs": 10, "seed": 1, "stop": "connectivity", "tolerance": 1e-5}
job = call("launchAnalysis", matrixId=matrix.matrixId, sampleClassification=options)
print("job", job, file=sys.stderr)
while call("getStatus", jobId=job).state in ("queued", "running"):
    time.sleep(0.1)

results = call("getResults", jobId=job)
for rank in results.rank:
    if rank.rank == results.recommendedRank:
        for sample in rank.sample:
            print(sample.name, sample.cluster, sep="\t")
for file in results.file:
    (out / file.name).parent.mkdir(parents=True, exist_ok=True)
    (out / file.name).write_bytes(call("getFile", jobId=job, name=file.name).data)

endless = {"stop": "never", "maxIterations": 10_000_000}
other = call("launchAnalysis", matrixId=matrix.matrixId, sampleClassification=endless)
assert call("cancelJob", jobId=other).state == "cancelled"
assert call("deleteJob", jobId=other) == other
assert refusal("getStatus", jobId=other)[1].code == "notFound"

file_id = call("uploadFile", name="classes.tsv", text="sample\tclass\ns1\ta\n")
assert call("deleteUpload", id=file_id) == file_id

message, detail = refusal("uploadMatrix", text="gene\ta\tb\ng1\t1\t2\ng2\t3\toops\ng3\t5\t6\n")
assert "oops" in message, message
assert (detail.code, detail.row, detail.column) == ("badFile", 3, 3), detail

assert call("listJobs").jobs[0].jobId == call("getStatus", jobId=job).jobId == job
assert call("getTable", jobId=job, name=results.mainTable, limit=1).total == 12

assert called == offered, f"not called: {offered - called}"
