"""Measures bionmf beside its peers, and prints the table. Start it with benches/run."""

import sys
import warnings

import estimates
import jobs
import languages
import page
import peers
import programs
import reading
import real_tumours
import scaling
import serving
import signatures
import slow_jobs
from threadpoolctl import threadpool_info

import cluster

CASES = {
    "golub-job": peers.golub_job,
    "estimator": languages.estimator,
    "r-survey": languages.r_survey,
    "jobs": jobs.whole_jobs,
    "estimates": estimates.estimates,
    "programs": programs.against_cnmf,
    "default-programs": programs.default_job,
    "batches": programs.against_harmony,
    "biclusters": slow_jobs.biclusters,
    "many-cells": programs.many_cells,
    "signatures": signatures.extraction,
    "assignment": signatures.assignment,
    "real-tumours": real_tumours.assignment,
    "many-signatures": real_tumours.extraction,
    "few-mutations": signatures.few_mutations,
    "eight-groups": slow_jobs.eight_groups,
    "gfa-views": slow_jobs.gfa_views,
    "gfa-model": slow_jobs.gfa_model,
    "many-tumours": slow_jobs.many_tumours,
    "cosmic-assignment": slow_jobs.cosmic_assignment,
    "kl-iterations": peers.kl_iterations,
    "least-squares": peers.least_squares,
    "least-squares-iterations": peers.least_squares_iterations,
    "acceleration": scaling.acceleration,
    "threads": scaling.threads,
    "two-processes": cluster.two_processes,
    "mpi-memory": cluster.memory,
    "ranks": scaling.ranks,
    "sizes": scaling.sizes,
    "read-text": reading.read_text,
    "read-cells": reading.read_cells,
    "load": serving.load,
    "page": page.large_reports,
    "faces": serving.faces,
    "pressure": serving.under_pressure,
    "start-up": serving.start_up,
}


def shown(duration: float) -> str:
    for unit, size in [("s", 1.0), ("ms", 1e-3)]:
        if duration >= size:
            return f"{duration / size:.3g} {unit}"
    return f"{duration * 1e6:.3g} µs"


def main() -> None:
    warnings.simplefilter("ignore")
    kernels = {str(pool.get("architecture")) for pool in threadpool_info()} - {"None"}
    print(f"OpenBLAS kernel: {', '.join(kernels)}\n")
    print("| work | bionmf | against | its time | ratio | |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        for row in CASES[name]():
            against = [shown(row.peer), f"{row.peer / row.ours:.1f}x"] if row.peer else ["", ""]
            cells = [row.work, shown(row.ours), row.peer_name, *against, row.remark]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
