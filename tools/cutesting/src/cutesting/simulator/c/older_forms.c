/* Older forms of simulated functions, which clients call, and hints that change nothing here. */
#include "sim.h"

#include <cudaProfiler.h>

#undef cuMemAdvise
#undef cuMemPrefetchAsync

static CUmemLocation location_of(CUdevice device) {
    if (device == CU_DEVICE_CPU) return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST};
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

API cuMemAdvise(CUdeviceptr start, size_t size, CUmem_advise advice, CUdevice device) {
    return cuMemAdvise_v2(start, size, advice, location_of(device));
}

API cuMemPrefetchAsync(CUdeviceptr start, size_t size, CUdevice device, CUstream stream) {
    return cuMemPrefetchAsync_v2(start, size, location_of(device), 0, stream);
}

/* A CUfunction is its CUkernel, on the current device. */
API cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    CUdevice device;
    TRY(cuCtxGetDevice(&device));
    return cuKernelGetAttribute(value, attribute, (CUkernel)function, device);
}

API cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    CUdevice device;
    TRY(cuCtxGetDevice(&device));
    return cuKernelSetAttribute(attribute, value, (CUkernel)function, device);
}

API cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function, int threads, size_t shared,
                                                         unsigned flags) {
    REQUIRE(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE, INVALID_VALUE);
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

typedef struct { CUstreamCallback function; CUstream stream; void *data; } StreamCallback;

static void call_with_status(void *pending) {
    StreamCallback callback = *(StreamCallback *)pending;
    free(pending);
    callback.function(callback.stream, CUDA_SUCCESS, callback.data);
}

API cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *data, unsigned flags) {
    CUstreamCaptureStatus capture;
    REQUIRE(function && !flags, INVALID_VALUE);
    TRY(cuStreamIsCapturing(stream, &capture));
    REQUIRE(capture == CU_STREAM_CAPTURE_STATUS_NONE, STREAM_CAPTURE_UNSUPPORTED);
    StreamCallback *pending = malloc(sizeof *pending);
    *pending = (StreamCallback){function, stream, data};
    CUresult status = cuLaunchHostFunc(stream, call_with_status, pending);
    if (status) free(pending);
    return status;
}

API cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config, CUdevice device) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL, INVALID_VALUE);
    return CUDA_SUCCESS;
}

API cuProfilerStart(void) {
    ENTER();
    return current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

API cuProfilerStop(void) {
    ENTER();
    return current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}
