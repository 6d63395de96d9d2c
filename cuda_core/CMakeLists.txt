# One half of cuda.core. Whatever depends on the CUDA major goes under cuda/core/cuNN; the rest is the same in each half.
cmake_minimum_required(VERSION 3.25...4.4)
project(cuda_core LANGUAGES C)

include(../cuda_bindings_common/cmake/python_package.cmake)
include(../cuda_bindings_common/cmake/toolkit.cmake)
include(../cuda_bindings_common/cmake/floors.cmake)

if(NOT CUDA_MAJOR)
  set(CUDA_MAJOR ${HEADERS_MAJOR})
endif()

# BINDINGS_DIR holds cuda/bindings/*.pxd.
if(NOT SKBUILD)
  set(BINDINGS_DIR "${STAGE_DIR}")
else()
  include(../cuda_bindings_common/cmake/declarations.cmake)
  set(BINDINGS_DIR "${CMAKE_BINARY_DIR}/declarations")
  generate_declarations(${CUDA_MAJOR} "${BINDINGS_DIR}")
endif()

stage_floors(cuda-bindings cuda/core)

set(SRC "${PROJECT_SOURCE_DIR}/src")

# add_core_extensions(name cuda/core/FEATURE/NAME.pyx...), with one start of Cython.
function(add_core_extensions name)
  list(TRANSFORM ARGN REPLACE "\\.pyx$" "" OUTPUT_VARIABLE modules)
  list(TRANSFORM modules REPLACE "/" ".")
  list(TRANSFORM ARGN PREPEND "${SRC}/" OUTPUT_VARIABLE sources)
  # The C preprocessor could not hide a function that this toolkit's .pxd files lack, so the guards are Cython's IF.
  cythonize("${name}" MODULES ${modules} SOURCES ${sources} INCLUDE "${SRC}" "${BINDINGS_DIR}"
            FLAGS -E CUDA_VERSION=${CUDA_VERSION}
                  -X binding=False,embedsignature=True,embedsignature.format=clinic,warn.deprecated.IF=False)
  foreach(module IN LISTS modules)
    # Only the file's place has cuNN in it. _halves.py finds it there under the module's own name.
    string(REPLACE "cuda.core." "cuda.core.cu${CUDA_MAJOR}." target "${module}")
    # The compilers' module only waits on them.
    set(level $<IF:$<STREQUAL:${module},cuda.core._compile._native>,-Og,-O1>)
    add_extension(${target} SOURCE "${CMAKE_BINARY_DIR}/cython/${module}.c" OPTIMIZE ${level}
                  INCLUDE "${SRC}" ${CUDA_INCLUDE_DIRS})
    target_compile_options(${target} PRIVATE "SHELL:$<IF:$<C_COMPILER_ID:MSVC>,/FI,-include> cuda/core/_base/lean.h")
  endforeach()
endfunction()

# Two starts of Cython, which run side by side. -O2 takes 70% longer than -O1, and gains a few nanoseconds.
set(launch cuda/core/_base/handles.pyx cuda/core/_launch/_native.pyx cuda/core/_device/_native.pyx)
file(GLOB_RECURSE features CONFIGURE_DEPENDS RELATIVE "${SRC}" "${SRC}/*.pyx")
list(REMOVE_ITEM features ${launch})
add_core_extensions(launch ${launch})
add_core_extensions(features ${features})

stage_file("${COMMON}/src/cuda/bindings/_platform.py" cuda/core)
stage_tree("${SRC}")
finish_package(cuda-core cuda/core)
