"""Finds structure in gene-expression matrices, by running the bionmf program.

>>> result = bionmf.sample_classification(frame, rank=range(2, 5), seed=1)
>>> result.verdict, result.clusters
>>> usages = bionmf.NMF(10).fit_transform(cells)
>>> bionmf.tl.gene_programs(adata)
"""

from typing import TYPE_CHECKING

from . import tl as tl
from ._analyses import *  # noqa: F403
from ._program import Error as Error
from ._program import Refusal as Refusal
from ._program import program as program
from ._result import Result as Result
from ._result import ResultWarning as ResultWarning
from ._result import load as load
from ._run import run as run

if TYPE_CHECKING:
    from ._estimator import NMF as NMF
else:
    # Only the estimator needs scikit-learn, which takes a second to import.
    def __getattr__(name: str) -> type:
        if name != "NMF":
            raise AttributeError(f"module 'bionmf' has no attribute {name!r}")
        from ._estimator import NMF

        return NMF
