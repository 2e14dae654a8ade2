"""Reading text, beside pandas."""

from collections.abc import Iterator

import pandas as pd
from measure import BINARY, Row, planted, seconds, usage


def read_text() -> Iterator[Row]:
    small, large = planted(6000, 500), planted(6000, 500, 10)
    ours, tenth, theirs = [], [], []
    for _ in range(3):
        ours.append(usage(BINARY, "inspect", large))
        tenth.append(usage(BINARY, "inspect", small)[0])
        theirs.append(seconds(lambda: pd.read_csv(large, sep="\t", index_col=0)))
    elapsed, megabytes = min(ours)
    yield Row(
        f"Reading {large.stat().st_size / 1e6:.0f} MB of text, 120 MB as f32",
        elapsed,
        f"pandas {pd.__version__}",
        min(theirs),
        f"{megabytes:.0f} MB at most; {elapsed / min(tenth):.1f} times the time of a tenth",
    )
