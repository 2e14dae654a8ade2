"""NMF as a scikit-learn estimator. The rows of X are samples, as everywhere in scikit-learn."""

import tempfile
import warnings
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    check_non_negative,
    check_random_state,
    validate_data,
)

from ._matrices import save_array
from ._program import summary_of

ALGORITHMS = {"frobenius": "hals", "kullback-leibler": "kl"}
STARTS = {"random": [], "nndsvd": ["--nndsvd"], "nndsvda": ["--nndsvd"]}


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Factorises X into W, which `transform` gives, and `components_`, in single precision.

    The parameters are those of `sklearn.decomposition.NMF`, with these differences. A fit ends once
    ten iterations lower its objective by at most `tol` of its value. The best of `n_init` starts is
    kept. A `random_state` of None is the seed 0. A penalty needs both `alpha_W` and `alpha_H`, and
    the Frobenius loss. Without one, each component sums to 1. `n_jobs` threads do the work, by
    default one for each core.
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] | None = 2,
        *,
        init: Literal["random", "nndsvd", "nndsvda"] | None = None,
        beta_loss: Literal["frobenius", "kullback-leibler"] = "frobenius",
        tol: float = 1e-4,
        max_iter: int = 10_000,
        random_state: int | np.random.RandomState | None = None,
        alpha_W: float = 0.0,
        alpha_H: float | Literal["same"] = "same",
        l1_ratio: float = 0.0,
        n_init: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.init = init
        self.beta_loss = beta_loss
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.alpha_W = alpha_W
        self.alpha_H = alpha_H
        self.l1_ratio = l1_ratio
        self.n_init = n_init
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "NMF":
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[Any]:
        X = self._checked(X, reset=True)
        rank: Any = X.shape[1] if self.n_components in (None, "auto") else self.n_components
        with tempfile.TemporaryDirectory(prefix="bionmf-") as scratch:
            folder = Path(scratch)
            ending = self._factorise(X, folder, rank)
            components = np.fromfile(folder / "w", "<f4").reshape(rank, -1)
            weights = np.fromfile(folder / "h", "<f4").reshape(-1, rank)
        self.components_ = components.astype(X.dtype)
        self.n_components_ = self._n_features_out = rank
        self.n_iter_: int = ending["iterations"]
        is_squared = self.beta_loss == "frobenius"
        self.reconstruction_err_: float = (
            ending["error"] if is_squared else (2 * ending["objective"]) ** 0.5
        )
        return weights.astype(X.dtype)

    def transform(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        with tempfile.TemporaryDirectory(prefix="bionmf-") as scratch:
            folder = Path(scratch)
            basis = save_array(self.components_.T, folder / "basis")
            self._factorise(X, folder, self.n_components_, f"--basis={basis}")
            return np.fromfile(folder / "h", "<f4").reshape(-1, self.n_components_).astype(X.dtype)

    def inverse_transform(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(check_array(X, accept_sparse=True) @ self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        floats = [np.float64, np.float32]
        X = validate_data(self, X, accept_sparse=("csr", "csc"), dtype=floats, reset=reset)
        check_non_negative(X, "NMF (input X)")
        return X

    def _factorise(self, X: Any, folder: Path, rank: int, *flags: str) -> dict[str, Any]:
        """The program takes features as rows, so its W is `components_`, and its H is our W."""
        alpha_H = self.alpha_W if isinstance(self.alpha_H, str) else self.alpha_H
        shares = [self.l1_ratio, 1 - self.l1_ratio]
        penalties = [alpha * share for alpha in (alpha_H, self.alpha_W) for share in shares]
        arguments = [
            "factorise",
            str(save_array(X.T, folder / "X")),
            f"--out={folder}",
            f"--rank={rank}",
            f"--algorithm={_chosen('beta_loss', self.beta_loss, ALGORITHMS)}",
            f"--penalties={','.join(map(str, penalties))}",
            f"--seed={self._seed()}",
            f"--runs={self.n_init}",
            f"--max-iterations={self.max_iter}",
            f"--tolerance={self.tol}",
            f"--threads={max(self.n_jobs or 0, 0)}",
            *_chosen("init", self.init or ("random" if self.n_init > 1 else "nndsvd"), STARTS),
            *flags,
        ]
        ending = summary_of(arguments, progress=False)
        if not ending["converged"]:
            message = f"The fit had not settled after {self.max_iter} iterations; raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return ending

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31))


def _chosen(name: str, value: str, choices: dict[str, Any]) -> Any:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(choices)}")
    return choices[value]
