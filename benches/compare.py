"""Measures bionmf beside its peers, and prints the table. Start it with benches/run."""

import sys
import warnings

import cluster
import peers
import reading
from threadpoolctl import threadpool_info

CASES = {
    "kl-iteration": peers.kl_iteration,
    "least-squares": peers.least_squares,
    "golub-job": peers.golub_job,
    "read-text": reading.read_text,
    "two-processes": cluster.two_processes,
    "mpi-memory": cluster.memory,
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
    print("| work | bionmf | peer | its time | ratio | |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        for row in CASES[name]():
            cells = [row.work, shown(row.ours), row.peer_name, shown(row.peer)]
            cells += [f"{row.peer / row.ours:.1f}x", row.remark]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
