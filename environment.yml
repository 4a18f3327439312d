name: ligeia
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Libraries, each the newest that can be installed beside the others
  - pytorch=2.14.*=cpu*
  - eigen=5.0
  - hdf5=2.1
  - highfive=3.3
  - libboost-headers=1.91
  - nlohmann_json=3.12
  - cli11=2.7
  - libhwy=1.4
  - fmt=12.1
  - openssl=3
  - healpix_cxx=3.83
  - cfitsio=4.6
  - libparquet=25
  - mpich=5
  # Python and the report
  - python=3.13
  - arviz=1.3
  - h5netcdf=1
  - h5py=3.16
  - matplotlib-base=3.11
  - corner=2
  # Build
  - gxx=16
  - cmake=4.4
  - ninja=1.13
  - ccache=4
  - pybind11=3
  - scikit-build-core=1
  - pip
  # Tests
  - catch2=3.16
  - pytest=9
  - pyarrow-core=25
  - astropy-base=8
  - astropy-healpix=2
