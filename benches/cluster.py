"""Several MPI processes, beside one."""

from collections.abc import Iterator

from measure import Row, our_job, planted

ONE_FIT = [
    "--rank",
    10,
    "--runs",
    1,
    "--stop",
    "never",
    "--split",
    "blocks",
    "--acceleration",
    "false",
]


def mpirun(processes: int) -> list[object]:
    flags = "--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader"
    return ["mpirun", *flags.split(), "--mca", "pml", "ob1", "-n", processes]


def two_processes() -> Iterator[Row]:
    job = ["standard-nmf", planted(20_000, 500), *ONE_FIT, "--max-iterations", 4000]
    rounds = [[our_job(*job, launcher=mpirun(n))[0] for n in (1, 2)] for _ in range(2)]
    one, two = map(min, zip(*rounds, strict=True))
    work = "A whole job of 4,000 iterations on two processes, 20,000 x 500, k = 10"
    yield Row(work, two, "one process", one)


def memory() -> Iterator[Row]:
    job = ["standard-nmf", planted(10_000, 1000, 25), *ONE_FIT, "--max-iterations", 10]
    (_, whole), (four, part) = (our_job(*job, launcher=mpirun(n)) for n in (1, 4))
    remark = f"the largest peaks at {part:.0f} MB, {part / whole:.0%} of {whole:.0f} MB"
    yield Row("1 GB of values on four processes", four, remark=remark)
