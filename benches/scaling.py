"""How time and memory follow acceleration, threads, ranks and size."""

from collections.abc import Iterator

from measure import GOLUB_JOB, Row, all_data, cells, our_fits, our_job, planted

RANKS = [1, 2, 3, 5, 6, 7, 10, 13, 20, 40, 100]


def acceleration() -> Iterator[Row]:
    for algorithm in ("kl", "hals"):
        job = ["standard-nmf", all_data(), "--rank", 10, "--algorithm", algorithm]
        fast, plain = (our_job(*job, "--acceleration", is_on)[0] for is_on in ("true", "false"))
        work = f"`{algorithm}` job to its own stop, ALL, k = 10"
        yield Row(work, fast, "no acceleration", plain)


def threads() -> Iterator[Row]:
    one, two = (our_job(*GOLUB_JOB, threads=n)[0] for n in (1, 2))
    yield Row("Golub job on two threads", two, "one thread", one)
    fit = [planted(20_000, 500), "--ranks", 10, "--iterations", 100, "--plain", "--threads"]
    one, two = (our_fits(*fit, n)[0]["iteration"] for n in (1, 2))
    yield Row("KL iteration on two threads, 20,000 x 500, k = 10", two, "one thread", one)


def ranks() -> Iterator[Row]:
    flags = ["--ranks", ",".join(map(str, RANKS)), "--iterations", 6, "--plain"]
    for genes, samples in [(20_000, 500), (500, 20_000), (3000, 3000)]:
        fits = our_fits(planted(genes, samples), *flags)
        rates = [
            8e-9 * genes * samples * k / fit["iteration"]
            for k, fit in zip(RANKS, fits, strict=True)
        ]
        remark = "GFLOP/s by rank: " + ", ".join(
            f"{k}: {rate:.0f}" for k, rate in zip(RANKS, rates, strict=True)
        )
        yield Row(
            f"KL iteration, {genes:,} x {samples:,}, k = 100", fits[-1]["iteration"], remark=remark
        )


def sizes() -> Iterator[Row]:
    job = ["--rank", 5, "--runs", 4, "--stop", "never", "--max-iterations", 100]
    job += ["--acceleration", "false", "--prepare", "none"]
    (small, _), (large, peak) = (
        our_job("sample-classification", planted(6000, 500, n), *job) for n in (1, 10)
    )
    remark = (
        f"{large / small:.1f} times the time of 6,000 genes; {peak:.0f} MB for 120 MB of values"
    )
    yield Row("Job of 4 runs of 100 iterations, 60,000 x 500", large, remark=remark)
    elapsed, peak = our_job("sample-classification", cells(30_000, 50_000, 3_000_000), *job)
    yield Row("The same, 30,000 x 50,000 with 3 million entries", elapsed, remark=f"{peak:.0f} MB")
