# Under pip, takes headers from the build requirement NEWER_HEADERS_WHEEL, if that is installed. cudev names its own.

if(NEWER_HEADERS_WHEEL AND "$ENV{CUDA_PYTHON_NEWER_HEADERS}" STREQUAL "")
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c [[
import importlib.metadata, os, sys
for found in importlib.metadata.distributions(name=sys.argv[1]):
    headers = [path.locate().as_posix() for path in found.files if path.suffix == ".h"]
    sys.stdout.buffer.write(os.fsencode(";".join(headers)))
    break
]] "${NEWER_HEADERS_WHEEL}"
    OUTPUT_VARIABLE newer_headers ENCODING UTF-8 COMMAND_ERROR_IS_FATAL ANY)
  if(newer_headers)
    # A copy, because other wheels may have put a whole toolkit in the same directory.
    file(COPY ${newer_headers} DESTINATION "${CMAKE_BINARY_DIR}/newer-headers")
    set(ENV{CUDA_PYTHON_NEWER_HEADERS} "${CMAKE_BINARY_DIR}/newer-headers")
  else()
    message(WARNING "${NEWER_HEADERS_WHEEL} is not installed, so the toolkit's own header is used. "
                    "Its names and numbers may not be those of a current driver.")
  endif()
endif()
