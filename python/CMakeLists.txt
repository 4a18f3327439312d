find_library(TORCH_PYTHON torch_python PATHS ${Python_SITEARCH}/torch/lib NO_DEFAULT_PATH REQUIRED)

Python_add_library(ligeia_python MODULE WITH_SOABI
  bindings/commands.cpp bindings/models.cpp bindings/module.cpp bindings/problems.cpp)
target_link_libraries(ligeia_python PRIVATE ligeia ligeia_program ${TORCH_PYTHON})
target_include_directories(ligeia_python PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(ligeia_python PRIVATE -O1)
compile_in_groups(ligeia_python)
set_target_properties(ligeia_python PROPERTIES
  OUTPUT_NAME _core CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ligeia)

add_custom_target(ligeia_package
  COMMAND ${CMAKE_COMMAND} -E copy_directory_if_different ${CMAKE_CURRENT_SOURCE_DIR}/ligeia ligeia)
add_dependencies(ligeia_package ligeia_python)
