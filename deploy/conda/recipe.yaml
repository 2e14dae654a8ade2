# Builds the program and its Python package from this checkout:
#
#   rattler-build build --recipe deploy/conda --channel conda-forge
#
# variants.yaml names the version of Python. No channel has the package yet.
# It has the wheel's name, since bionmf is another project's.

package:
  name: bionmf-rs
  version: 0.2.0

source:
  path: ../..

build:
  script:
    - python -m pip install --no-deps --no-build-isolation .
    - install -D -m 644 docs/bionmf.1 "$PREFIX/share/man/man1/bionmf.1"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('rust') }} >=1.94
  host:
    - maturin >=1.8,<2
    - pip
    - python
  run:
    - numpy
    - pandas >=2
    - python

tests:
  - python:
      imports: [bionmf]
  - script:
      - bionmf run sample-classification examples/golub.tsv --rank-max 3 --out result
      - test -f result/recommended/clusters.tsv
    files:
      source: [examples/golub.tsv]

about:
  summary: Finds structure in gene-expression matrices by non-negative matrix factorisation
  license: MIT OR Apache-2.0
  license_file: [LICENSE-MIT, LICENSE-APACHE]
