# Builds a Python package in two ways from one definition. With STAGE_DIR, which cudev sets, the build leaves an
# importable tree there. Under scikit-build-core, the same files are installed into a wheel.

if(SKBUILD_STATE STREQUAL "editable")
  message(FATAL_ERROR "This package cannot be installed with `pip install -e`: an edit would not show. "
                      "Run `pixi run cudev link --cuda N VENV` to use the checkout's live build, or leave out -e.")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/platform.cmake")

if(SKBUILD)
  set(PACKAGE_VERSION "${SKBUILD_PROJECT_VERSION_FULL}")
endif()
if(NOT STAGE_DIR)
  set(STAGE_DIR "${CMAKE_BINARY_DIR}/site")
endif()

# ld does not escape a space in its dependency file, so every build in such a path would link again.
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# Each target chooses its own optimisation, as most of the code gains nothing from it.
set(CMAKE_C_FLAGS_RELEASE "-DNDEBUG")

# Copies `source` to `destination`, a directory in the package.
function(stage_file source destination)
  get_filename_component(name "${source}" NAME)
  set(staged "${STAGE_DIR}/${destination}/${name}")
  add_custom_command(
    OUTPUT "${staged}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${staged}"
    DEPENDS "${source}"
    COMMENT "Staging ${destination}/${name}"
    VERBATIM)
  set_property(GLOBAL APPEND PROPERTY STAGED_COPIES "${staged}")
  install(FILES "${source}" DESTINATION "${destination}")
endfunction()

# Copies the Python files and the declarations of a source tree.
function(stage_tree root)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${root}"
       "${root}/*.py" "${root}/*.pyi" "${root}/*.pxd" "${root}/py.typed")
  foreach(file IN LISTS files)
    get_filename_component(directory "${file}" DIRECTORY)
    stage_file("${root}/${file}" "${directory}")
  endforeach()
endfunction()

# cythonize(name MODULES dotted.name... SOURCES file.pyx... [INCLUDE dir...] [FLAGS flag...] [DEPENDS file...])
# One start of Cython writes cython/MODULE.c in the build directory for each module.
function(cythonize name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "MODULES;SOURCES;INCLUDE;FLAGS;DEPENDS")
  set(directory "${CMAKE_BINARY_DIR}/cython")
  file(MAKE_DIRECTORY "${directory}")
  set(outputs "")
  set(jobs "")
  foreach(module source IN ZIP_LISTS ARG_MODULES ARG_SOURCES)
    list(APPEND outputs "${directory}/${module}.c")
    # Cython reads a .pxd beside the source unasked, so a new one is in no dependency file yet.
    cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${source}" is_generated)
    if(NOT is_generated)
      cmake_path(REPLACE_EXTENSION source LAST_ONLY .pxd OUTPUT_VARIABLE declarations)
      file(GLOB declarations CONFIGURE_DEPENDS "${declarations}")
      list(APPEND ARG_DEPENDS ${declarations})
    endif()
    list(APPEND jobs "${module}" "${source}" "${directory}/${module}.c")
  endforeach()
  list(TRANSFORM ARG_INCLUDE PREPEND "-I")
  add_custom_command(
    OUTPUT ${outputs}
    # Cython writes its dependency file in the default encoding, which on Windows is the user's code page.
    COMMAND Python::Interpreter -X utf8 "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cythonize.py" "${directory}/${name}.dep"
            ${jobs} -- -3 ${ARG_INCLUDE} ${ARG_FLAGS}
            -X freethreading_compatible=True,auto_pickle=False,emit_code_comments=$<IF:$<CONFIG:Debug>,True,False>
    DEPENDS ${ARG_SOURCES} ${ARG_DEPENDS} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cythonize.py"
    DEPFILE "${directory}/${name}.dep"
    COMMENT "Cythonizing ${name}"
    VERBATIM)
endfunction()

# add_extension(dotted.name SOURCE file.c|file.pyx OPTIMIZE -On [INCLUDE dir...] [CYTHON_FLAGS flag...] [DEPENDS file...])
function(add_extension module)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "SOURCE;OPTIMIZE" "INCLUDE;CYTHON_FLAGS;DEPENDS")
  string(REPLACE "." "/" path "${module}")
  get_filename_component(directory "${path}" DIRECTORY)
  get_filename_component(name "${path}" NAME)
  set(source "${ARG_SOURCE}")
  if(source MATCHES "\\.pyx$")
    set(source "${CMAKE_BINARY_DIR}/cython/${module}.c")
    cythonize("${module}" MODULES "${module}" SOURCES "${ARG_SOURCE}" INCLUDE ${ARG_INCLUDE} FLAGS ${ARG_CYTHON_FLAGS}
              DEPENDS ${ARG_DEPENDS})
  endif()
  add_python_module("${module}" "${source}" "${ARG_OPTIMIZE}")
  target_include_directories("${module}" PRIVATE ${ARG_INCLUDE})
  if(NOT TARGET headers_stamp)
    add_library(headers_stamp OBJECT "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/headers_stamp.c")
    target_include_directories(headers_stamp PUBLIC "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../native" PRIVATE ${CUDA_INCLUDE_DIRS})
    set_target_properties(headers_stamp PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  target_link_libraries("${module}" PRIVATE headers_stamp ${CMAKE_DL_LIBS})
  set_target_properties("${module}" PROPERTIES OUTPUT_NAME "${name}" LIBRARY_OUTPUT_DIRECTORY "${STAGE_DIR}/${directory}")
  install(TARGETS "${module}" LIBRARY DESTINATION "${directory}")
endfunction()

# Call last. `module_directory` gets a _version.py.
function(finish_package distribution module_directory)
  # cuda-core turns its NVML features off unless it finds the tuple.
  string(REGEX MATCH "^[0-9]+(\\.[0-9]+)*" release "${PACKAGE_VERSION}")
  string(REPLACE "." ", " release "${release}")
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/_version.py" CONTENT
       "__version__ = version = \"${PACKAGE_VERSION}\"\n__version_tuple__ = version_tuple = tuple([${release}])\n")
  stage_file("${CMAKE_BINARY_DIR}/_version.py" "${module_directory}")
  get_property(copies GLOBAL PROPERTY STAGED_COPIES)
  add_custom_target(stage ALL DEPENDS ${copies})

  # Clients look the distribution up by name.
  string(REPLACE "-" "_" stem "${distribution}")
  file(CONFIGURE OUTPUT "${STAGE_DIR}/${stem}-${PACKAGE_VERSION}.dist-info/METADATA"
       CONTENT "Metadata-Version: 2.1\nName: ${distribution}\nVersion: ${PACKAGE_VERSION}\n")
endfunction()
