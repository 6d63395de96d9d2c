# The build of cuda.bindings for any CUDA line. A root's CMakeLists.txt sets LINE_MAJOR and includes this.

get_filename_component(COMMON "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
get_filename_component(GENERATOR "${COMMON}/../tools/cubindgen/src" ABSOLUTE)
include("${COMMON}/cmake/python_package.cmake")
include("${COMMON}/cmake/toolkit.cmake")

set(GENERATED "${CMAKE_BINARY_DIR}/generated")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${COMMON}/libraries.toml")
file(READ "${COMMON}/libraries.toml" library_list)
string(REGEX MATCHALL "\n[ \t]*(name|convention)[ \t]*=[ \t]*[\"'][a-z0-9_]+" library_keys "${library_list}")

# In the direct convention, which follows the name, the tables are a private module behind a generated Python one.
set(LIBRARIES "")
set(outputs "")
foreach(key IN LISTS library_keys)
  string(REGEX REPLACE "[^\"']*[\"']" "" value "${key}")
  if(key MATCHES "^\n[ \t]*name")
    set(library ${value})
    list(APPEND LIBRARIES ${library})
    set(tables_of_${library} ${library})
  elseif(value STREQUAL "direct")
    set(tables_of_${library} _${library})
    list(APPEND outputs ${library}.py)
    stage_file("${GENERATED}/${library}.py" cuda/bindings)
  endif()
endforeach()
foreach(library IN LISTS LIBRARIES)
  list(APPEND outputs ${tables_of_${library}}.c ${library}.pyi cy${library}.pxd cy${library}.pyx)
endforeach()
list(TRANSFORM outputs PREPEND "${GENERATED}/")

file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS
     "${GENERATOR}/*.py" "${COMMON}/shims/*.h" "${COMMON}/overrides/*.toml" "${PROJECT_SOURCE_DIR}/overrides/*.toml"
     "${COMMON}/src/cuda/bindings/_irregular/*.py" "${PROJECT_SOURCE_DIR}/src/cuda/bindings/_irregular/*.py")
# The list is an input itself, so that deleting an override regenerates too.
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/generator-inputs.txt" CONTENT "${generator_inputs}")

# The generator rewrites only what changed, and ninja then skips whatever depends on the rest.
add_custom_command(
  OUTPUT "${GENERATED}/stamp"
  BYPRODUCTS ${outputs}
  COMMAND "${CMAKE_COMMAND}" -E env --modify "PYTHONPATH=path_list_prepend:${GENERATOR}"
          "${Python_EXECUTABLE}" -m cubindgen --toolkit "${CUDA_ROOT}" "--toolkit-version=${TOOLKIT_VERSION}"
          --major "${LINE_MAJOR}" --common "${COMMON}" --root "${PROJECT_SOURCE_DIR}"
          --compiler "${CMAKE_C_COMPILER}" --out "${GENERATED}" --stamp "${GENERATED}/stamp"
  DEPENDS ${generator_inputs} "${COMMON}/libraries.toml" "${CMAKE_BINARY_DIR}/generator-inputs.txt"
  DEPFILE "${GENERATED}/stamp.d"
  COMMENT "Generating bindings from the toolkit's headers"
  VERBATIM)
add_custom_target(generate DEPENDS "${GENERATED}/stamp")

# Every call runs through this one module, so it alone is optimised fully.
add_extension(cuda.bindings._runtime SOURCE "${COMMON}/native/_runtime.pyx" OPTIMIZE -O2 INCLUDE "${COMMON}/native"
              CYTHON_FLAGS -X binding=False,boundscheck=False,wraparound=False,cdivision=True)
# A missing header is reported before anything is compiled.
add_dependencies(cuda.bindings._runtime generate)
add_dependencies(headers_stamp generate)

set(includes "${COMMON}/native" "${COMMON}/shims" ${CUDA_INCLUDE_DIRS})
foreach(library IN LISTS LIBRARIES)
  set(tables ${tables_of_${library}})
  add_extension(cuda.bindings.${tables} SOURCE "${GENERATED}/${tables}.c" OPTIMIZE -O1 INCLUDE ${includes})
  add_extension(cuda.bindings.cy${library} SOURCE "${GENERATED}/cy${library}.pyx" OPTIMIZE -O1
                INCLUDE "${STAGE_DIR}" ${includes} DEPENDS "${STAGE_DIR}/cuda/bindings/cy${library}.pxd"
                "${STAGE_DIR}/cuda/bindings/__init__.pxd")
  foreach(module ${tables} cy${library})
    add_dependencies(cuda.bindings.${module} generate stage)
    target_compile_options(cuda.bindings.${module} PRIVATE -Wno-deprecated-declarations -Wno-cpp)
  endforeach()
  stage_file("${GENERATED}/${library}.pyi" cuda/bindings)
  stage_file("${GENERATED}/cy${library}.pxd" cuda/bindings)
endforeach()

stage_tree("${COMMON}/src")
stage_tree("${PROJECT_SOURCE_DIR}/src")
finish_package(cuda-bindings cuda/bindings)
add_dependencies(stage generate)
