"""What the package takes as data."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias, runtime_checkable

import pandas as pd
from numpy.typing import ArrayLike


@runtime_checkable
class AnnData(Protocol):
    """The part of anndata's class that is used, so that anndata need not be imported."""

    def obs_names_make_unique(self) -> None: ...


class Sparse(Protocol):
    def tocsr(self) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]
Matrix: TypeAlias = PathLike | pd.DataFrame | AnnData | Sparse | ArrayLike
File: TypeAlias = PathLike | pd.DataFrame | pd.Series | AnnData | Mapping[Any, Any] | Iterable[Any]
