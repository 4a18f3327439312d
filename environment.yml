name: ligeia
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Libraries
  - pytorch=2.14.*=cpu*
  - eigen=5.0
  - hdf5=2.2
  - highfive=3.3
  - libboost-headers=1.91
  - nlohmann_json=3.12
  - cli11=2.7
  - libhwy=1.4
  - fmt=12.1
  - openssl=3
  # Build
  - cxx-compiler=2.0
  - cmake=4
  - ninja=1.13
  - ccache=4
  # Tests
  - catch2=3.16
  - python=3.13
  - pytest=9
  - arviz=1.3
  - h5netcdf=1
  - h5py=3.16
