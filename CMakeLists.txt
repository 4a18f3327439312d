if(LIGEIA_PACKED_HEADERS)
  # bench/gpu has to make do with what a GPU machine has.
  cmake_minimum_required(VERSION 3.25)
else()
  cmake_minimum_required(VERSION 4.4)
endif()
project(ligeia VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
# Nothing here reads errno after arithmetic, and to set it GCC would call pow() even for a square.
add_compile_options(-fno-math-errno)

set(LIGEIA_PACKED_HEADERS "" CACHE PATH
  "Build only what reads no files, with these headers in place of libraries (see bench/gpu)")

if(SKBUILD)
  # pip's isolated build does not show the environment, which has the libraries.
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.base_prefix, end='')"
    OUTPUT_VARIABLE environment COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND CMAKE_PREFIX_PATH ${environment})
elseif(NOT CMAKE_PREFIX_PATH)
  # The system's OpenSSL would otherwise be found first, and clash with the environment's.
  set(CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(CUDAToolkit 12.9 QUIET)
option(LIGEIA_CUDA "Build with CUDA" ${CUDAToolkit_FOUND})
if(LIGEIA_CUDA)
  find_package(CUDAToolkit 12.9 REQUIRED)
endif()
# LibTorch would ask a card for this, but Ligeia compiles no kernel of its own ahead of time.
set(TORCH_CUDA_ARCH_LIST 8.0)
find_package(Torch REQUIRED)
# A LibTorch with CUDA needs a compiler that nvcc accepts, and nvcc lags behind GCC.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
    AND NOT LIGEIA_PACKED_HEADERS AND NOT TARGET torch_cuda)
  message(FATAL_ERROR "Ligeia needs GCC 16, which environment.yml supplies")
endif()

add_library(ligeia_base INTERFACE)
target_include_directories(ligeia_base INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(ligeia_base INTERFACE cxx_std_23)

set(vector_sources lib/likelihood/gaussian_sums.cpp lib/likelihood/kernel.cpp lib/replay/loops.cpp)
# Whatever needs no LibTorch is built apart, since its headers take long to compile.
add_library(ligeia_plain OBJECT ${vector_sources}
  lib/core/error.cpp
  lib/core/inequality.cpp
  lib/core/parallel.cpp
  lib/core/version.cpp
  lib/data/catalog.cpp
  lib/likelihood/layout.cpp
  lib/likelihood/shared_batch.cpp
  lib/likelihood/spin_columns.cpp
  lib/likelihood/thinning.cpp
  lib/simulate/amplitude.cpp
  lib/simulate/antenna.cpp
  lib/simulate/network.cpp
  samplers/adaptation.cpp
  samplers/carry.cpp
  samplers/classic_nested.cpp
  samplers/climb.cpp
  samplers/contours.cpp
  samplers/diagnostics.cpp
  samplers/distribution.cpp
  samplers/evidence.cpp
  samplers/hamiltonian.cpp
  samplers/importance_nested.cpp
  samplers/laplace.cpp
  samplers/marginals.cpp
  samplers/nested.cpp
  samplers/optima.cpp
  samplers/pool.cpp
  samplers/posterior_proposal.cpp
  samplers/prior.cpp
  samplers/probes.cpp
  samplers/profile.cpp
  samplers/quasi_newton.cpp
  samplers/round.cpp
  samplers/sampler.cpp
  samplers/stand_in.cpp
  samplers/starts.cpp
  samplers/transition.cpp
  samplers/weights.cpp)
target_include_directories(ligeia_plain PRIVATE lib)
# The kernels take vectors apart at compile time, which needs a fixed width of two floats or more.
target_compile_definitions(ligeia_plain PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_ALL_SVE|HWY_RVV|HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
set_source_files_properties(lib/core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS LIGEIA_VERSION="${PROJECT_VERSION}")
target_link_libraries(ligeia_plain PUBLIC ligeia_base PRIVATE OpenMP::OpenMP_CXX)

add_library(ligeia SHARED
  lib/core/torch_threads.cpp
  lib/likelihood/bright_sirens.cpp
  lib/likelihood/direct.cpp
  lib/likelihood/fused_sum.cpp
  lib/likelihood/host_integrals.cpp
  lib/likelihood/kernel_density.cpp
  lib/likelihood/likelihood.cpp
  lib/likelihood/point_tables.cpp
  lib/likelihood/shard_sums.cpp
  lib/likelihood/siren_problem.cpp
  lib/likelihood/siren_weights.cpp
  lib/likelihood/tabulation.cpp
  lib/replay/lowering.cpp
  lib/replay/recording.cpp
  lib/replay/replay.cpp
  lib/replay/trace.cpp
  lib/simulate/extrinsic_posterior.cpp
  lib/simulate/intrinsic_posterior.cpp
  lib/simulate/network_observatory.cpp
  lib/simulate/simulate.cpp
  lib/simulate/toy_observatory.cpp
  models/axis.cpp
  models/broken_power_law.cpp
  models/cosmology.cpp
  models/declaration.cpp
  models/distances.cpp
  models/exact_density.cpp
  models/fullpop.cpp
  models/gaussian_process.cpp
  models/mixture.cpp
  models/model.cpp
  models/multi_peak.cpp
  models/parameters.cpp
  models/power_law_peak.cpp
  models/propagation.cpp
  models/quadrature.cpp
  models/rates.cpp
  models/registry.cpp
  models/secondaries.cpp
  models/shapes.cpp
  models/smooth_power_laws.cpp
  models/spins.cpp
  models/spline.cpp
  models/two_peaks.cpp
  samplers/couplings.cpp
  samplers/flow.cpp
  samplers/flow_training.cpp
  samplers/repeated.cpp)
add_library(ligeia::ligeia ALIAS ligeia)
target_include_directories(ligeia PRIVATE lib cuda_ext)
target_link_libraries(ligeia PUBLIC ligeia_base torch PRIVATE ligeia_plain)
target_precompile_headers(ligeia PRIVATE
  <ATen/ATen.h> <Eigen/Core> <fmt/format.h> <nlohmann/json.hpp>)

if(TARGET torch_cuda)
  set_source_files_properties(samplers/repeated.cpp PROPERTIES
    COMPILE_DEFINITIONS LIGEIA_TORCH_CUDA SKIP_PRECOMPILE_HEADERS ON)
endif()
add_subdirectory(cuda_ext)

add_library(ligeia_emulator STATIC EXCLUDE_FROM_ALL tests/emulator/emulated_gpu.cpp)
target_link_libraries(ligeia_emulator PUBLIC ligeia_base PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(ligeia_emulator PUBLIC cuda_ext tests)
target_compile_definitions(ligeia_emulator PUBLIC $<$<BOOL:${LIGEIA_CUDA}>:LIGEIA_CUDA> PRIVATE
  LIGEIA_HOST_COMPILER="${CMAKE_CXX_COMPILER}" LIGEIA_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

add_executable(check_gpu EXCLUDE_FROM_ALL bench/check_gpu.cpp)
target_link_libraries(check_gpu PRIVATE ligeia ligeia_emulator)
target_compile_options(check_gpu PRIVATE -O1)

if(LIGEIA_PACKED_HEADERS)
  target_include_directories(ligeia_base SYSTEM INTERFACE ${LIGEIA_PACKED_HEADERS})
  target_compile_definitions(ligeia_base INTERFACE FMT_HEADER_ONLY)
  # Without its library, Highway cannot choose among instruction sets at run time.
  set_source_files_properties(${vector_sources} PROPERTIES
    COMPILE_DEFINITIONS "HWY_HEADER_ONLY;HWY_COMPILE_ONLY_STATIC" COMPILE_OPTIONS "-march=haswell;-maes")
  return()
endif()

find_path(BOOST_HEADERS boost/version.hpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(HighFive REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(hwy REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Parquet REQUIRED)
find_library(CFITSIO cfitsio REQUIRED)
find_library(HEALPIX healpix_cxx REQUIRED)
target_include_directories(ligeia_base SYSTEM INTERFACE $<BUILD_INTERFACE:${BOOST_HEADERS}>)
target_link_libraries(ligeia_base INTERFACE Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(ligeia_plain PRIVATE HighFive::HighFive hdf5::hdf5_hl hwy::hwy OpenSSL::Crypto
  ${CFITSIO} ${HEALPIX} ${CMAKE_DL_LIBS})
target_link_libraries(ligeia PRIVATE HighFive::HighFive)
target_sources(ligeia_plain PRIVATE
  lib/analysis/bootstrap.cpp
  lib/analysis/check_report.cpp
  lib/analysis/checkpoint.cpp
  lib/analysis/compare.cpp
  lib/analysis/concerns.cpp
  lib/analysis/data_config.cpp
  lib/analysis/fit_report.cpp
  lib/analysis/galaxy_config.cpp
  lib/analysis/galaxy_report.cpp
  lib/analysis/json_input.cpp
  lib/analysis/overlay.cpp
  lib/analysis/posterior_file.cpp
  lib/analysis/predictive.cpp
  lib/analysis/report.cpp
  lib/analysis/shard.cpp
  lib/analysis/summary_file.cpp
  lib/analysis/sweep_plan.cpp
  lib/analysis/sweep_table.cpp
  lib/core/ranks.cpp
  lib/data/bilby_prior.cpp
  lib/data/checksums.cpp
  lib/data/event_choice.cpp
  lib/data/event_file.cpp
  lib/data/event_samples.cpp
  lib/data/extra_columns.cpp
  lib/data/files.cpp
  lib/data/fixed_cosmology.cpp
  lib/data/hdf5.cpp
  lib/data/injection_file.cpp
  lib/data/inspect.cpp
  lib/data/known_events.cpp
  lib/data/outside_posterior.cpp
  lib/data/plain_layout.cpp
  lib/data/sampling_prior.cpp
  lib/data/sources.cpp
  lib/data/table.cpp
  lib/galaxies/attach_hosts.cpp
  lib/galaxies/fits.cpp
  lib/galaxies/footprint.cpp
  lib/galaxies/localisation.cpp
  lib/galaxies/luminosity_counts.cpp
  lib/galaxies/luminosity_fit.cpp
  lib/galaxies/photometry.cpp
  lib/galaxies/prior_file.cpp
  lib/galaxies/redshift_prior.cpp
  lib/galaxies/row_stream.cpp
  lib/galaxies/sightlines.cpp
  lib/galaxies/sky.cpp
  lib/galaxies/sky_map.cpp
  lib/galaxies/store.cpp
  lib/galaxies/survey.cpp
  lib/simulate/mock_survey.cpp)
target_sources(ligeia PRIVATE
  lib/analysis/check.cpp
  lib/analysis/combine.cpp
  lib/analysis/config.cpp
  lib/analysis/evaluate.cpp
  lib/analysis/export.cpp
  lib/analysis/finished_run.cpp
  lib/analysis/fit.cpp
  lib/analysis/galaxies.cpp
  lib/analysis/merge.cpp
  lib/analysis/picked_sources.cpp
  lib/analysis/population_config.cpp
  lib/analysis/population_summary.cpp
  lib/analysis/prior_config.cpp
  lib/analysis/result_folder.cpp
  lib/analysis/results.cpp
  lib/analysis/reweight.cpp
  lib/analysis/run.cpp
  lib/analysis/scan.cpp
  lib/analysis/sweep.cpp
  lib/simulate/dark_mock.cpp
  lib/simulate/network_files.cpp
  lib/simulate/simulate_files.cpp)

include(cmake/unity.cmake)
# Highway includes each of these again for every instruction set.
set_source_files_properties(${vector_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
compile_in_groups(ligeia_plain)
compile_in_groups(ligeia)

add_library(ligeia_parquet MODULE lib/galaxies/parquet.cpp)
target_include_directories(ligeia_parquet PRIVATE lib)
target_link_libraries(ligeia_parquet PRIVATE ligeia_base Parquet::parquet_shared)
add_library(ligeia_mpi MODULE lib/core/mpi_ranks.cpp)
target_link_libraries(ligeia_mpi PRIVATE ligeia_base MPI::MPI_C)
target_compile_definitions(ligeia_mpi PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
add_dependencies(ligeia ligeia_mpi ligeia_parquet)
set_property(TARGET ligeia APPEND PROPERTY BUILD_RPATH $ORIGIN)

add_library(ligeia_program STATIC
  cli/commands.cpp cli/job_files.cpp cli/program.cpp cli/progress_display.cpp)
target_include_directories(ligeia_program INTERFACE cli PRIVATE lib)
target_link_libraries(ligeia_program PUBLIC ligeia PRIVATE CLI11::CLI11)
target_compile_options(ligeia_program PRIVATE -O1)
add_executable(ligeia_cli cli/main.cpp)
set_target_properties(ligeia_cli PROPERTIES OUTPUT_NAME ligeia)
target_link_libraries(ligeia_cli PRIVATE ligeia_program ${CMAKE_DL_LIBS})

# The package needs a Python whose PyTorch is the one that the library is built with.
option(LIGEIA_PYTHON "Build the Python package, which reports and users' models need" ON)
if(LIGEIA_PYTHON)
  find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(python)
  add_dependencies(ligeia_cli ligeia_package)
  # From a wheel, the program is installed beside its interpreter.
  set(interpreter $<IF:$<BOOL:${SKBUILD}>,python3,${Python_EXECUTABLE}>)
endif()
target_compile_definitions(ligeia_cli PRIVATE LIGEIA_PYTHON="${interpreter}")

add_executable(score_samplers EXCLUDE_FROM_ALL bench/score_samplers.cpp)
target_link_libraries(score_samplers PRIVATE ligeia ligeia_targets CLI11::CLI11)
target_include_directories(score_samplers PRIVATE examples)

add_executable(print_draws EXCLUDE_FROM_ALL bench/print_draws.cpp)
target_link_libraries(print_draws PRIVATE ligeia)

add_executable(time_models EXCLUDE_FROM_ALL bench/time_models.cpp)
target_link_libraries(time_models PRIVATE ligeia)
target_include_directories(time_models PRIVATE tests)

add_library(ligeia_targets STATIC EXCLUDE_FROM_ALL bench/targets.cpp)
target_link_libraries(ligeia_targets PUBLIC ligeia_base)
target_include_directories(ligeia_targets PUBLIC bench)

include(cmake/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
