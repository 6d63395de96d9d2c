/* A driver with one device that does nothing. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define IDLE(name) int name(void) { return 0; }
#define ANSWER(name, type, value) int name(type *out) { return *out = value, 0; }
/* As large as a real address, because Python makes small integers more cheaply. */
#define HANDLE(name) ANSWER(name, uint64_t, 0x7f0012345600)

IDLE(cuInit)
IDLE(cuCtxSetCurrent)
IDLE(cuEventDestroy_v2)
IDLE(cuStreamDestroy_v2)
IDLE(cuLibraryUnload)
IDLE(cuDeviceGetName)
IDLE(cuDeviceGetUuid_v2)
IDLE(cuLaunchKernel)
IDLE(cuLaunchKernelEx)
IDLE(cuCtxSynchronize)
IDLE(cuCtxSynchronize_v2)
IDLE(cuCtxPushCurrent_v2)
IDLE(cuCtxPopCurrent_v2)
IDLE(cuEventElapsedTime)
IDLE(cuEventElapsedTime_v2)
IDLE(cuEventQuery)
IDLE(cuEventRecord)
IDLE(cuEventSynchronize)
IDLE(cuStreamGetFlags)
IDLE(cuStreamGetPriority)
IDLE(cuStreamQuery)
IDLE(cuStreamSynchronize)
IDLE(cuStreamWaitEvent)
IDLE(cuStreamBeginCapture_v2)
IDLE(cuMemFreeAsync)
IDLE(cuMemcpyAsync)
IDLE(cuMemcpyBatchAsync_v2)
IDLE(cuMemsetD8Async)
IDLE(cuMemsetD32Async)
IDLE(cuMemFreeHost)
IDLE(cuMemPrefetchAsync_v2)
IDLE(cuMemPrefetchBatchAsync)
IDLE(cuMemRangeGetAttribute)
IDLE(cuMemPoolDestroy)
IDLE(cuMemPoolSetAccess)
IDLE(cuMemPoolGetAttribute)
IDLE(cuMemPoolSetAttribute)
IDLE(cuPointerGetAttribute)
IDLE(cuPointerGetAttributes)
IDLE(cuGraphLaunch)
IDLE(cuGraphUpload)
IDLE(cuGraphExecNodeSetParams)
IDLE(cuGraphNodeSetEnabled)
IDLE(cuGraphKernelNodeGetParams_v2)
IDLE(cuGraphReleaseUserObject)
IDLE(cuGraphExecUpdate_v2)
IDLE(cuGraphDestroy)
IDLE(cuGraphExecDestroy)
IDLE(cuGraphRetainUserObject)
IDLE(cuUserObjectRelease)
IDLE(cuThreadExchangeStreamCaptureMode)
ANSWER(cuDeviceGetAttribute, int, 1)
ANSWER(cuDriverGetVersion, int, 13000)
ANSWER(cuDeviceGetCount, int, 1)
ANSWER(cuCtxGetDevice, int, 0)
ANSWER(cuKernelGetAttribute, int, 32)
ANSWER(cuOccupancyMaxActiveBlocksPerMultiprocessor, int, 8)
ANSWER(cuOccupancyMaxPotentialBlockSize, int, 8)
HANDLE(cuCtxGetCurrent)
HANDLE(cuKernelGetLibrary)
HANDLE(cuMemAllocHost_v2)
HANDLE(cuMemGetMemPool)
HANDLE(cuMemPoolCreate)
HANDLE(cuGraphCreate)
/* Each node is a new one, or a package would find the object that it made for the last. */
static uint64_t last_node = 0x7f0012345700;
ANSWER(cuGraphAddNode_v2, uint64_t, last_node += 256)
ANSWER(cuGraphAddKernelNode_v2, uint64_t, last_node += 256)
HANDLE(cuDevicePrimaryCtxRetain)
HANDLE(cuDeviceGetMemPool)
HANDLE(cuMemAllocFromPoolAsync)
HANDLE(cuGraphInstantiateWithParams)
HANDLE(cuUserObjectCreate)
HANDLE(cuEventCreate)
HANDLE(cuMemAlloc_v2)
HANDLE(cuStreamCreateWithPriority)
HANDLE(cuLibraryLoadData)
HANDLE(cuLibraryGetKernel)

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { return *active = 1, 0; }

int cuStreamGetCtx(void *stream, uint64_t *context) { return cuCtxGetCurrent(context); }

int cuStreamIsCapturing(void *stream, int *status) { return *status = 0; }

int cuGraphNodeGetType(void *node, int *kind) { return *kind = 0; }

int cuStreamEndCapture(void *stream, uint64_t *graph) { return cuCtxGetCurrent(graph); }

int cuLaunchHostFunc(void *stream, void (*function)(void *), void *data) { return function(data), 0; }

int cuCtxGetStreamPriorityRange(int *least, int *greatest) { return *least = *greatest = 0; }

/* The parameters of the kernel that bench_core.py launches. */
int cuKernelGetParamInfo(void *kernel, size_t index, size_t *offset, size_t *size) {
    static const size_t sizes[] = {8, 8, 8, 8, 8, 4, 4, 4};
    const int invalid_value = 1;
    return index < 8 ? (*offset = 8 * index, *size = sizes[index], 0) : invalid_value;
}

/* Refusing its private tables makes the real cudart fail at once, where it would crash. */
int cuGetExportTable(void **table, const uint64_t *id) {
    const int not_supported = 801;
    return id && (id[0] || id[1]) ? not_supported : (*table = NULL, 0);
}

/* NVIDIA's bindings find every function through this one. */
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *outcome) {
    void *self = dlopen("libcuda.so.1", RTLD_NOW), *found = dlsym(self, name);
    char revised[128];
    for (int revision = 2; !found && revision < 5; revision++) {
        snprintf(revised, sizeof revised, "%s_v%d", name, revision);
        found = dlsym(self, revised);
    }
    if (outcome) *outcome = 0;
    *function = found ? found : (void *)cuInit;
    return 0;
}
