/* A driver that does nothing, so that a benchmark times the bindings alone. */
#include <stdint.h>
#include <string.h>

/* As large as a real address, because Python makes small integers more cheaply. */
static const uint64_t ADDRESS = 0x7f0012345600;

int cuCtxGetCurrent(uint64_t *context) { return *context = ADDRESS, 0; }
int cuMemAlloc_v2(uint64_t *pointer) { return *pointer = ADDRESS, 0; }
int cuLaunchKernel(void) { return 0; }

/* NVIDIA's bindings find every function through this one. */
int cuGetProcAddress_v2(const char *name, void **function) {
    *function = !strcmp(name, "cuCtxGetCurrent") ? (void *)cuCtxGetCurrent
                : !strcmp(name, "cuMemAlloc")    ? (void *)cuMemAlloc_v2
                                                 : (void *)cuLaunchKernel;
    return 0;
}
