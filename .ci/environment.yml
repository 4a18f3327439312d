name: ligeia-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang=22.1
  - ruff=0.16
  # Later builds solve only with Python 3.11, which cannot parse the package.
  - mypy=1.20
  - numpy=2
