/* Linked into every extension, so that `cudev abi roundtrip` can ask each one which headers it was built with. */
#include <cuda.h>

#include "platform.h"

CB_EXPORT const int cuda_headers_version = CUDA_VERSION;
