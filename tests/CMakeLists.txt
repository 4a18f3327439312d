find_package(Catch2 3 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
include(Catch)

add_executable(sampler_tests
  carry_test.cpp
  diagnostics_test.cpp
  flow_test.cpp
  hamiltonian_test.cpp
  inequality_test.cpp
  main.cpp
  nested_test.cpp
  optimiser_test.cpp
  prior_test.cpp
  weights_test.cpp)
target_link_libraries(sampler_tests PRIVATE ligeia ligeia_targets Catch2::Catch2)
target_compile_options(sampler_tests PRIVATE -O1)

add_executable(likelihood_tests
  distances_test.cpp
  fused_sum_test.cpp
  gpu_test.cpp
  likelihood_test.cpp
  models_test.cpp
  replay_test.cpp
  siren_problem_test.cpp)
target_link_libraries(likelihood_tests PRIVATE ligeia ligeia_emulator hwy::hwy Catch2::Catch2WithMain)
target_compile_options(likelihood_tests PRIVATE -O1)

compile_in_groups(sampler_tests)
compile_in_groups(likelihood_tests)
# Tests run side by side, where a thread that spins as it waits takes another test's core.
set(no_spinning OMP_WAIT_POLICY=passive)
catch_discover_tests(sampler_tests PROPERTIES ENVIRONMENT ${no_spinning})
catch_discover_tests(likelihood_tests PROPERTIES ENVIRONMENT ${no_spinning})

# The program is tested as its users meet it, and its results are read by ArviZ.
# With one thread each, the topics share the cores best. They are long, so they start first.
set(program_environment LIGEIA=$<TARGET_FILE:ligeia_cli> OMP_NUM_THREADS=1 ${no_spinning}
  PYTHONPATH=${PROJECT_BINARY_DIR}/python
  CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH} CXX=${CMAKE_CXX_COMPILER})
set(topics bad_input bright_sirens dark_sirens evidence extends fit install large models network population
  prior_files ranks reference_values releases resume run scan simulate surveys)
if(LIGEIA_PYTHON)
  list(APPEND topics check docs own_models python report reuse sweep)
endif()
foreach(topic IN LISTS topics)
  add_test(NAME "program: ${topic}"
    COMMAND Python::Interpreter -m pytest -q -rs -p no:cacheprovider test_${topic}.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/program)
  set_tests_properties("program: ${topic}" PROPERTIES
    ENVIRONMENT "${program_environment}"
    COST 100
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
