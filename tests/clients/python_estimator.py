"""Holds bionmf.NMF to scikit-learn's checks, and to the fits of its NMF."""

import bionmf
import numpy as np
import scipy
from sklearn.decomposition import NMF
from sklearn.utils.estimator_checks import check_estimator

check_estimator(bionmf.NMF())

random = np.random.default_rng(1)
X = random.poisson(random.gamma(0.5, 2, (120, 3)) @ random.gamma(0.5, 2, (3, 40))).astype(float)
for settings, more in [
    ({}, {}),
    ({"alpha_W": 0.05, "alpha_H": 0.01, "l1_ratio": 0.3}, {}),
    ({"beta_loss": "kullback-leibler"}, {"solver": "mu"}),
]:
    ours = bionmf.NMF(3, **settings)
    theirs = NMF(3, tol=1e-7, max_iter=20_000, **settings, **more)
    fits = [model.inverse_transform(model.fit_transform(X)) for model in (ours, theirs)]
    assert np.linalg.norm(fits[0] - fits[1]) < 0.01 * np.linalg.norm(X), settings
    assert np.isclose(ours.reconstruction_err_, theirs.reconstruction_err_, rtol=0.01), settings
    again = ours.inverse_transform(ours.transform(scipy.sparse.csr_array(X)))
    assert np.linalg.norm(again - fits[0]) < 0.01 * np.linalg.norm(X), settings

wide = bionmf.NMF(5)
again = wide.fit(X[:, :4]).inverse_transform(wide.transform(X[:, :4]))
assert np.linalg.norm(again - X[:, :4]) < 0.01 * np.linalg.norm(X[:, :4])
assert bionmf.NMF(None).fit(X[:, :4]).n_components_ == 4
sparse = [kind(3, alpha_W=0.05, l1_ratio=1).fit_transform(X) == 0 for kind in (bionmf.NMF, NMF)]
assert sparse[0].any() and abs(sparse[0].mean() - sparse[1].mean()) < 0.05
print("done")
