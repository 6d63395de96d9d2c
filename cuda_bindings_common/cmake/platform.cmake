# The platform that is built for: its name, its Python, and its compiler's flags.
#
# A cross build runs the generator and Cython with this machine's Python, and describes the target's with
# TARGET_PYTHON_INCLUDE, TARGET_PYTHON_SUFFIX, TARGET_PYTHON_FREE_THREADED and, on Windows, TARGET_PYTHON_LIBRARY.

if(WIN32)
  set(PLATFORM win-64)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(PLATFORM linux-aarch64)
else()
  set(PLATFORM linux-64)
endif()

if(TARGET_PYTHON_INCLUDE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
else()
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
endif()

# An extension module's target. `optimize` is a level in GCC's words.
function(add_python_module target source optimize)
  if(TARGET_PYTHON_INCLUDE)
    add_library("${target}" MODULE "${source}")
    set_target_properties("${target}" PROPERTIES PREFIX "" SUFFIX "${TARGET_PYTHON_SUFFIX}")
    target_include_directories("${target}" SYSTEM PRIVATE "${TARGET_PYTHON_INCLUDE}")
    target_link_libraries("${target}" PRIVATE ${TARGET_PYTHON_LIBRARY})
  else()
    Python_add_library("${target}" MODULE WITH_SOABI "${source}")
  endif()
  # On Windows, both builds of Python have one pyconfig.h.
  if(WIN32 AND (TARGET_PYTHON_FREE_THREADED OR Python_SOABI MATCHES "^cp[0-9]+t"))
    target_compile_definitions("${target}" PRIVATE Py_GIL_DISABLED=1)
  endif()

  if(MSVC)
    target_compile_options("${target}" PRIVATE /std:c11 /utf-8 /wd4996 $<$<NOT:$<CONFIG:Debug>>:/O2>)
    return()
  endif()
  target_compile_options("${target}" PRIVATE $<IF:$<CONFIG:Debug>,-O0,${optimize}> -fno-strict-aliasing
                                             -Wno-deprecated-declarations -Wno-cpp)
  if(MINGW)
    # Before 3.12, Python's headers know 64-bit Windows only from Microsoft's compiler.
    target_compile_definitions("${target}" PRIVATE MS_WIN64=)
    # A user has none of the compiler's DLLs. The same sources give the same file.
    target_link_options("${target}" PRIVATE -static -Wl,--no-insert-timestamp $<$<NOT:$<CONFIG:Debug>>:-s>)
  elseif(NOT WIN32)
    target_compile_options("${target}" PRIVATE -fno-plt)
  endif()
endfunction()
