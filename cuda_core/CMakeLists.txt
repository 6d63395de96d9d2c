# One half of cuda.core. Whatever depends on the CUDA major goes under cuda/core/cuNN; the rest is the same in each half.
cmake_minimum_required(VERSION 3.25...4.4)
project(cuda_core LANGUAGES C)

include(../cuda_bindings_common/cmake/python_package.cmake)
include(../cuda_bindings_common/cmake/toolkit.cmake)

if(NOT CUDA_MAJOR)
  find_file(CUDA_HEADER cuda.h PATHS ${CUDA_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  if(NOT CUDA_HEADER)
    message(FATAL_ERROR "The toolkit at ${CUDA_ROOT} has no cuda.h. Set CUDA_PATH to one with its headers.")
  endif()
  file(STRINGS "${CUDA_HEADER}" version_line REGEX "^#define CUDA_VERSION ")
  string(REGEX REPLACE "[^0-9]*([0-9]+)[0-9][0-9][0-9].*" "\\1" CUDA_MAJOR "${version_line}")
endif()

# BINDINGS_DIR holds cuda/bindings/*.pxd.
if(NOT SKBUILD)
  set(BINDINGS_DIR "${STAGE_DIR}")
else()
  include(../cuda_bindings_common/cmake/declarations.cmake)
  set(BINDINGS_DIR "${CMAKE_BINARY_DIR}/declarations")
  generate_declarations(${CUDA_MAJOR} "${BINDINGS_DIR}")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
file(READ pyproject.toml metadata)
# An unbalanced bracket would hide the separators of a list.
string(REGEX REPLACE "[][]" "" metadata "${metadata}")
string(REGEX MATCHALL "\n[ \t]*cu[0-9]+[ \t]*=[^>=]*>= *[0-9.]+" floors "${metadata}")
list(TRANSFORM floors REPLACE "[^c]*cu([0-9]+).*>= *([0-9.]+)" "\\1: \"\\2\"")
if(NOT ";${floors}" MATCHES ";${CUDA_MAJOR}: ")
  message(FATAL_ERROR "cuda_core/pyproject.toml declares no floor for CUDA ${CUDA_MAJOR}. "
                      "Add the extra cu${CUDA_MAJOR} = [\"cuda-bindings[all]>=VERSION\"].")
endif()
list(JOIN floors ", " floors)
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/_floors.py" CONTENT "FLOORS = {${floors}}\n")
stage_file("${CMAKE_BINARY_DIR}/_floors.py" cuda/core)

set(NATIVE "${PROJECT_SOURCE_DIR}/native")
if(CUDA_MAJOR LESS 13)
  set(VERSIONED "${NATIVE}/before_13")
else()
  set(VERSIONED "${NATIVE}/since_13")
endif()

# The package puts its half's directory on its own path, so a module's name has no cuNN in it.
function(add_core_extension name optimize)
  add_extension(cuda.core.cu${CUDA_MAJOR}.${name} SOURCE "${NATIVE}/${name}.pyx" OPTIMIZE ${optimize}
                INCLUDE "${NATIVE}" "${VERSIONED}" "${BINDINGS_DIR}" ${CUDA_INCLUDE_DIRS}
                CYTHON_FLAGS --module-name cuda.core.${name}
                             -X binding=False,embedsignature=True,embedsignature.format=clinic)
  target_compile_options(cuda.core.cu${CUDA_MAJOR}.${name} PRIVATE -Wno-deprecated-declarations)
endfunction()

# Only launches and events gain from the optimiser; the others wait on CUDA.
add_core_extension(_runtime -O2)
add_core_extension(_driver -Og)
add_core_extension(_compilers -Og)
add_core_extension(_dlpack -Og)

stage_tree("${PROJECT_SOURCE_DIR}/src")
finish_package(cuda-core cuda/core)
