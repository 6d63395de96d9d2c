# Sets CUDA_ROOT, unless cudev has. After python_package.cmake, it also sets the variables of cubindgen/build_facts.py,
# such as CUDA_INCLUDE_DIRS and CUDA_VERSION, and RUN_GENERATOR, the command to which a module's name is added.

if(NOT CUDA_ROOT)
  set(cuda_path "$ENV{CUDA_PATH}")
  set(cuda_home "$ENV{CUDA_HOME}")
  if(NOT cuda_path STREQUAL "")
    set(CUDA_ROOT "${cuda_path}")
    if(NOT cuda_home STREQUAL "")
      file(REAL_PATH "${cuda_path}" real_path)
      file(REAL_PATH "${cuda_home}" real_home)
      if(NOT real_path STREQUAL real_home)
        message(WARNING "CUDA_PATH (${cuda_path}) and CUDA_HOME (${cuda_home}) differ. Using CUDA_PATH.")
      endif()
    endif()
  elseif(NOT cuda_home STREQUAL "")
    set(CUDA_ROOT "${cuda_home}")
  else()
    message(FATAL_ERROR "No CUDA toolkit was named. Set CUDA_PATH or CUDA_HOME to its root.")
  endif()
endif()

if(Python_EXECUTABLE)
  get_filename_component(COMMON "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
  get_filename_component(GENERATOR "${COMMON}/../tools/cubindgen/src" ABSOLUTE)
  set(RUN_GENERATOR
      "${CMAKE_COMMAND}" -E env --modify "PYTHONPATH=path_list_prepend:${GENERATOR}"
      "CUDA_PYTHON_NEWER_HEADERS=$ENV{CUDA_PYTHON_NEWER_HEADERS}" "${Python_EXECUTABLE}" -m)
  execute_process(COMMAND ${RUN_GENERATOR} cubindgen.build_facts "${CUDA_ROOT}" "${COMMON}" "${PLATFORM}"
                  OUTPUT_VARIABLE facts ENCODING UTF-8 COMMAND_ERROR_IS_FATAL ANY)
  cmake_language(EVAL CODE "${facts}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CUDA_HEADER}" "${GENERATOR}/cubindgen/build_facts.py")

  # pip settles the version before CMake runs, from CUDA_PATH or CUDA_HOME, so it cannot follow -DCUDA_ROOT.
  math(EXPR headers_minor "${CUDA_VERSION} % 1000 / 10")
  if(SKBUILD AND LINE_MAJOR EQUAL HEADERS_MAJOR AND NOT PACKAGE_VERSION MATCHES "^${HEADERS_MAJOR}\\.${headers_minor}\\.")
    message(FATAL_ERROR "This build would be version ${PACKAGE_VERSION}, but the headers at ${CUDA_ROOT} are CUDA "
                        "${HEADERS_MAJOR}.${headers_minor}. Name the toolkit with CUDA_PATH.")
  endif()
endif()
