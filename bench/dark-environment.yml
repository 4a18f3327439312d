# gwcosmo pins a NumPy that has no build for later Pythons.
name: ligeia-dark-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
