"""Finds structure in gene-expression matrices, by running the bionmf program.

>>> result = bionmf.run("sample-classification", frame, rank_max=4, seed=1)
>>> result.answer
>>> result["k3/clusters"]
"""

from ._program import Error, Refusal, program
from ._result import Result
from ._run import run

__all__ = ["Error", "Refusal", "Result", "program", "run"]
