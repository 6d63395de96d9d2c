# The build of cuda.bindings for any CUDA line. A root's CMakeLists.txt sets LINE_MAJOR and includes this.

include("${CMAKE_CURRENT_LIST_DIR}/python_package.cmake")
if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "cuda.bindings needs C's cleanup attribute, which cl lacks. Add \"C++ Clang tools for Windows\" "
                      "to Visual Studio, and set CMAKE_GENERATOR_TOOLSET=ClangCL, or CC=clang-cl with Ninja.")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/newer_headers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${COMMON}/libraries.toml" "${GENERATOR}/cubindgen/libraries.py")

set(GENERATED "${CMAKE_BINARY_DIR}/generated")
list(TRANSFORM GENERATED_FILES PREPEND "${GENERATED}/")

file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
     "${GENERATOR}/*.py" "${COMMON}/shims/*.h" "${COMMON}/overrides/*.toml" "${PROJECT_SOURCE_DIR}/overrides/*.toml"
     "${COMMON}/src/cuda/bindings/_irregular/*.py" "${PROJECT_SOURCE_DIR}/src/cuda/bindings/_irregular/*.py")
# Only a registered toolkit has a version here. On any other, the snapshots decide what is left out.
if(NOT TOOLKIT_VERSION)
  set(leave_out_open --leave-out-open)
  file(GLOB roots "${PROJECT_SOURCE_DIR}/../*/api")
  list(TRANSFORM roots APPEND "/*.toml")
  if(roots)
    file(GLOB_RECURSE snapshots CONFIGURE_DEPENDS ${roots})
    list(APPEND generator_inputs ${snapshots})
  endif()
endif()
# The list is an input itself, so that deleting an override regenerates too.
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/generator-inputs.txt" CONTENT "${generator_inputs}")

# The generator rewrites only what changed, and ninja then skips whatever depends on the rest.
add_custom_command(
  OUTPUT "${GENERATED}/stamp"
  BYPRODUCTS ${GENERATED_FILES}
  COMMAND ${RUN_GENERATOR} cubindgen --toolkit "${CUDA_ROOT}" "--toolkit-version=${TOOLKIT_VERSION}"
          --major "${LINE_MAJOR}" --common "${COMMON}" --root "${PROJECT_SOURCE_DIR}"
          --platform "${PLATFORM}" --compiler "${CMAKE_C_COMPILER}"
          --out "${GENERATED}" --stamp "${GENERATED}/stamp" ${leave_out_open}
  DEPENDS ${generator_inputs} "${COMMON}/libraries.toml" "${CMAKE_BINARY_DIR}/generator-inputs.txt"
  DEPFILE "${GENERATED}/stamp.d"
  COMMENT "Generating bindings from the toolkit's headers"
  VERBATIM)
add_custom_target(generate DEPENDS "${GENERATED}/stamp")

# Every call runs through this one module, so it alone is optimised fully.
add_extension(cuda.bindings._runtime SOURCE "${COMMON}/native/_runtime.c" OPTIMIZE -O2)
# A missing header is reported before anything is compiled.
add_dependencies(cuda.bindings._runtime generate)
add_dependencies(headers_stamp generate)

set(includes "${COMMON}/native" "${COMMON}/shims" ${CUDA_INCLUDE_DIRS})
foreach(tables twins IN ZIP_LISTS TABLE_MODULES TWIN_MODULES)
  add_extension(cuda.bindings.${tables} SOURCE "${GENERATED}/${tables}.c" OPTIMIZE -O1 INCLUDE ${includes})
  # A twin only passes its arguments on, and optimising it would triple its compile time.
  add_extension(cuda.bindings.${twins} SOURCE "${GENERATED}/${twins}.c" OPTIMIZE -O0 INCLUDE ${includes})
  add_dependencies(cuda.bindings.${tables} generate)
  add_dependencies(cuda.bindings.${twins} generate)
endforeach()

list(FILTER GENERATED_FILES EXCLUDE REGEX "\\.c$")
foreach(file IN LISTS GENERATED_FILES)
  stage_file("${file}" cuda/bindings)
endforeach()
stage_tree("${COMMON}/src")
stage_tree("${PROJECT_SOURCE_DIR}/src")
finish_package(cuda-bindings cuda/bindings)
add_dependencies(stage generate)
