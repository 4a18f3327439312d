# All but the calls into CUDA itself builds anywhere, so that tests can run it on an emulator.
target_sources(ligeia_plain PRIVATE expressions.cpp gpu_samples.cpp gpu_sum.cpp table_source.cpp)
target_sources(ligeia PRIVATE gpu_replay.cpp translation.cpp)

if(NOT LIGEIA_CUDA)
  target_sources(ligeia PRIVATE no_cuda.cpp)
  return()
endif()

# Kernels are compiled for the model and the card when a run starts, so the library carries them.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cuh kernels/*.hpp)
foreach(header IN LISTS kernels ITEMS ${PROJECT_SOURCE_DIR}/lib/likelihood/formulas.hpp)
  string(REGEX REPLACE ".*/(kernels|lib)/" "" name ${header})
  file(READ ${header} text)
  string(APPEND names "\"${name}\",\n")
  string(APPEND texts "R\"kernel(${text})kernel\",\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endforeach()
file(CONFIGURE OUTPUT kernel_headers.inc @ONLY CONTENT
  "constexpr std::array kHeaderNames{@names@};\nconstexpr std::array kHeaderTexts{@texts@};\n")

target_sources(ligeia_plain PRIVATE compiler.cpp)
target_include_directories(ligeia_plain PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ligeia_plain PRIVATE CUDA::nvrtc)
target_sources(ligeia PRIVATE cuda_gpu.cpp)
target_link_libraries(ligeia PRIVATE CUDA::cudart)
# conda-forge's linker does not follow a library's own search path.
target_link_options(ligeia INTERFACE LINKER:-rpath-link,${CUDAToolkit_LIBRARY_DIR})
