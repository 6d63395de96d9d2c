/* There is no OpenGL here: any name but 0 stands for an image, or for a buffer of 4 KiB. The rules are cuda.h's. */
#include "sim.h"

#define BUFFER_BYTES 4096

static CUresult enrol(CUgraphicsResource *out, unsigned name, bool is_buffer) {
    REQUIRE(current_context(), INVALID_CONTEXT);
    REQUIRE(name, INVALID_VALUE);
    Object *resource = create(GRAPHICS, current_context()->device);
    if (is_buffer) resource->allocation.base = calloc(BUFFER_BYTES, 1);
    *out = (CUgraphicsResource)resource;
    return CUDA_SUCCESS;
}

API cuGraphicsGLRegisterBuffer(CUgraphicsResource *out, unsigned name, unsigned flags) {
    ENTER();
    note("name=%u flags=%u", name, flags);
    REQUIRE(flags <= CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD, INVALID_VALUE);
    return enrol(out, name, true);
}

API cuGraphicsGLRegisterImage(CUgraphicsResource *out, unsigned name, unsigned target, unsigned flags) {
    ENTER();
    note("name=%u target=%#x flags=%u", name, target, flags);
    REQUIRE(target, INVALID_VALUE);
    return enrol(out, name, false);
}

API cuGraphicsMapResources(unsigned count, CUgraphicsResource *handles, CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    for (unsigned i = 0; i < count; i++) {
        LOOK_UP(resource, GRAPHICS, handles[i]);
        REQUIRE(!resource->allocation.mapped, ALREADY_MAPPED);
        resource->allocation.mapped = true;
        char *base = resource->allocation.base;
        if (base) resource->owner = list_allocation(base, BUFFER_BYTES, DEVICE_MEMORY, resource->device);
    }
    return CUDA_SUCCESS;
}

API cuGraphicsUnmapResources(unsigned count, CUgraphicsResource *handles, CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    finish(stream);
    for (unsigned i = 0; i < count; i++) {
        LOOK_UP(resource, GRAPHICS, handles[i]);
        REQUIRE(resource->allocation.mapped, NOT_MAPPED);
        resource->allocation.mapped = false;
        if (!resource->owner) continue;
        resource->owner->allocation.gone = true;
        release(resource->owner);
    }
    return CUDA_SUCCESS;
}

API cuGraphicsResourceGetMappedPointer(CUdeviceptr *pointer, size_t *size, CUgraphicsResource handle) {
    ENTER();
    LOOK_UP(resource, GRAPHICS, handle);
    REQUIRE(resource->allocation.mapped, NOT_MAPPED);
    REQUIRE(resource->allocation.base, NOT_MAPPED_AS_POINTER);
    *pointer = (CUdeviceptr)resource->allocation.base;
    *size = BUFFER_BYTES;
    return CUDA_SUCCESS;
}

API cuGraphicsUnregisterResource(CUgraphicsResource handle) {
    ENTER();
    LOOK_UP(resource, GRAPHICS, handle);
    if (resource->allocation.mapped) violation("the resource is still mapped");
    release(resource);
    return CUDA_SUCCESS;
}
