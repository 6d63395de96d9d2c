# For a package that cimports cuda.bindings. Generating the declarations takes seconds and gives those of the very
# toolkit in use, whereas pip would install NVIDIA's newest bindings, of any major, as a build requirement.

# Leaves cuda/bindings/*.pxd in `directory`. Include python_package.cmake and toolkit.cmake first.
function(generate_declarations major directory)
  set(root "${COMMON}/../cuda_bindings_${major}")
  if(NOT IS_DIRECTORY "${root}")
    message(FATAL_ERROR "The toolkit at ${CUDA_ROOT} is CUDA ${major}, which this source has no line for.")
  endif()
  set(generated "${CMAKE_BINARY_DIR}/generated")
  execute_process(
    COMMAND ${RUN_GENERATOR} cubindgen --toolkit "${CUDA_ROOT}" --major "${major}" --common "${COMMON}"
            --root "${root}" --platform "${PLATFORM}" --compiler "${CMAKE_C_COMPILER}" --out "${generated}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB declarations "${generated}/*.pxd" "${COMMON}/src/cuda/bindings/*.pxd")
  file(COPY ${declarations} DESTINATION "${directory}/cuda/bindings")
endfunction()
