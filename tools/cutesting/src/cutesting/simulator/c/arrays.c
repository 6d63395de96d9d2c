/* Arrays, which are dense rows here, and what kernels see of memory: textures, surfaces and tensor maps.
 * The rules are cuda.h's. */
#include "sim.h"

static size_t row_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    CUarray_format format = shape->Format;
    size_t channel = format == CU_AD_FORMAT_FLOAT ? 4 : format == CU_AD_FORMAT_HALF ? 2 : 1u << ((format - (format < 8)) & 3);
    return shape->Width * shape->NumChannels * channel;
}

static size_t at_least_one(size_t extent) { return extent ? extent : 1; }

static size_t halved(size_t extent) { return extent > 1 ? extent / 2 : extent; }

/* The levels of a mipmap follow it in a list, and belong to the driver. */
static CUresult create_array(void *out, CUDA_ARRAY3D_DESCRIPTOR shape, unsigned levels) {
    REQUIRE(current_context(), INVALID_CONTEXT);
    note("shape=%zux%zux%zu format=%#x channels=%u flags=%u levels=%u", shape.Width, shape.Height, shape.Depth,
         shape.Format, shape.NumChannels, shape.Flags, levels);
    REQUIRE(shape.Width && (shape.Height || !shape.Depth), INVALID_VALUE);
    REQUIRE(shape.NumChannels == 1 || shape.NumChannels == 2 || shape.NumChannels == 4, INVALID_VALUE);
    REQUIRE((shape.Width | shape.Height | shape.Depth) < 1 << 16, INVALID_VALUE);
    Object *first = create(ARRAY, current_context()->device), *level = first;
    first->array.levels = levels;
    for (unsigned i = 0; i < at_least_one(levels); i++) {
        if (levels) level = level->next = create_builtin(ARRAY, first->device);
        size_t size = row_bytes(&shape) * at_least_one(shape.Height) * at_least_one(shape.Depth);
        level->array.shape = shape;
        level->array.data = memset(malloc(size), 0xCD, size);
        list_allocation(level->array.data, size, DEVICE_MEMORY, first->device)->owner = first;
        shape.Width = halved(shape.Width), shape.Height = halved(shape.Height), shape.Depth = halved(shape.Depth);
    }
    memcpy(out, &first, sizeof first);
    return CUDA_SUCCESS;
}

/* It is assumed to wait for the device, as cuMemFree does. */
static CUresult destroy_array(void *handle) {
    LOOK_UP(array, ARRAY, handle);
    TRY(refuse_unsafe_call());
    finish_all();
    release(array);
    for (Object *level = array; level && !array->builtin; level = level->next) {
        if (level->array.users) violation("a texture or a surface outlives its array");
        level->live = false;
        if (!level->array.data) continue;
        release(containing(level->array.data));
        containing(level->array.data)->allocation.gone = true;
    }
    return CUDA_SUCCESS;
}

API cuArray3DCreate(CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    ENTER();
    return create_array(out, *shape, 0);
}

API cuMipmappedArrayCreate(CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    ENTER();
    return create_array(out, *shape, at_least_one(levels));
}

API cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray handle) {
    ENTER();
    LOOK_UP(array, ARRAY, handle);
    *shape = array->array.shape;
    return CUDA_SUCCESS;
}

API cuArrayDestroy(CUarray handle) {
    ENTER();
    return destroy_array(handle);
}

API cuMipmappedArrayDestroy(CUmipmappedArray handle) {
    ENTER();
    return destroy_array(handle);
}

API cuMipmappedArrayGetLevel(CUarray *out, CUmipmappedArray handle, unsigned index) {
    ENTER();
    LOOK_UP(level, ARRAY, handle);
    REQUIRE(index < level->array.levels, INVALID_VALUE);
    do level = level->next;
    while (index--);
    *out = (CUarray)level;
    return CUDA_SUCCESS;
}

/* Only a copy between a whole array and dense memory. */
API cuMemcpy3DAsync(const CUDA_MEMCPY3D *c, CUstream stream) {
    bool inward = c->dstMemoryType == CU_MEMORYTYPE_ARRAY;
    CUdeviceptr data, other = inward ? c->srcDevice : c->dstDevice;
    if ((inward ? c->srcMemoryType : c->dstMemoryType) == CU_MEMORYTYPE_HOST)
        other = (CUdeviceptr)(inward ? c->srcHost : c->dstHost);
    {
        ENTER();
        REQUIRE(inward != (c->srcMemoryType == CU_MEMORYTYPE_ARRAY), NOT_SUPPORTED);
        LOOK_UP(array, ARRAY, inward ? c->dstArray : c->srcArray);
        const CUDA_ARRAY3D_DESCRIPTOR *shape = &array->array.shape;
        REQUIRE(c->WidthInBytes == row_bytes(shape) && c->Height == at_least_one(shape->Height), NOT_SUPPORTED);
        REQUIRE(c->Depth == at_least_one(shape->Depth), NOT_SUPPORTED);
        REQUIRE((inward ? c->srcPitch : c->dstPitch) == c->WidthInBytes, NOT_SUPPORTED);
        REQUIRE(c->Depth == 1 || (inward ? c->srcHeight : c->dstHeight) == c->Height, NOT_SUPPORTED);
        data = (CUdeviceptr)array->array.data;
    }
    return cuMemcpyAsync(inward ? data : other, inward ? other : data, c->WidthInBytes * c->Height * c->Depth, stream);
}

static CUresult bind(unsigned long long *out, const CUDA_RESOURCE_DESC *resource, bool is_surface) {
    REQUIRE(current_context(), INVALID_CONTEXT);
    REQUIRE(!is_surface || resource->resType == CU_RESOURCE_TYPE_ARRAY, INVALID_VALUE);
    Object *source;
    if (resource->resType <= CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        REQUIRE(source = look_up(ARRAY, resource->res.array.hArray), INVALID_HANDLE);
        REQUIRE(!source->array.levels == (resource->resType == CU_RESOURCE_TYPE_ARRAY), INVALID_VALUE);
        REQUIRE(!is_surface || source->array.shape.Flags & CUDA_ARRAY3D_SURFACE_LDST, INVALID_VALUE);
        source->array.users++;
    } else {
        /* The size of a linear resource lies where the width of a pitched one does. */
        note("type=%d format=%#x channels=%u extent=%zux%zu pitch=%zu", resource->resType, resource->res.pitch2D.format,
             resource->res.pitch2D.numChannels, resource->res.pitch2D.width, resource->res.pitch2D.height,
             resource->res.pitch2D.pitchInBytes);
        source = containing((void *)resource->res.linear.devPtr);
        REQUIRE(source && source->live && resource->res.linear.devPtr % 512 == 0, INVALID_VALUE);
        REQUIRE(resource->resType == CU_RESOURCE_TYPE_LINEAR || resource->res.pitch2D.pitchInBytes % 32 == 0, INVALID_VALUE);
    }
    Object *texture = create(TEXTURE, current_context()->device);
    texture->owner = source;
    *out = (uintptr_t)texture;
    return CUDA_SUCCESS;
}

static CUresult unbind(unsigned long long handle) {
    REQUIRE(current_context(), INVALID_CONTEXT);
    LOOK_UP(texture, TEXTURE, (void *)handle);
    if (texture->owner->kind == ARRAY) texture->owner->array.users--;
    else if (!texture->owner->live) violation("a texture outlived its memory");
    release(texture);
    return CUDA_SUCCESS;
}

API cuTexObjectCreate(CUtexObject *out, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
                      const CUDA_RESOURCE_VIEW_DESC *view) {
    ENTER();
    REQUIRE(sampling, INVALID_VALUE);
    REQUIRE(!view, NOT_SUPPORTED);
    const CUDA_TEXTURE_DESC *s = sampling;
    note("address=%d,%d,%d filter=%d flags=%#x anisotropy=%u mipmap=%d,%g,%g,%g border=%g,%g,%g,%g", s->addressMode[0],
         s->addressMode[1], s->addressMode[2], s->filterMode, s->flags, s->maxAnisotropy, s->mipmapFilterMode,
         s->mipmapLevelBias, s->minMipmapLevelClamp, s->maxMipmapLevelClamp, s->borderColor[0], s->borderColor[1],
         s->borderColor[2], s->borderColor[3]);
    return bind(out, resource, false);
}

API cuSurfObjectCreate(CUsurfObject *out, const CUDA_RESOURCE_DESC *resource) {
    ENTER();
    return bind(out, resource, true);
}

API cuTexObjectDestroy(CUtexObject handle) {
    ENTER();
    return unbind(handle);
}

API cuSurfObjectDestroy(CUsurfObject handle) {
    ENTER();
    return unbind(handle);
}

/* The encoding is made up, for tests to read: the address, then each axis's extent, stride and box.
 * cuda.h wants the map aligned to 64 bytes, but NVIDIA's cuda-core passes others. */
API cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                           const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
                           const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                           CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
    ENTER();
    note("type=%d interleave=%d swizzle=%d promotion=%d fill=%d", type, interleave, swizzle, promotion, fill);
    uint64_t words[16] = {(uintptr_t)address};
    REQUIRE((uintptr_t)address % 16 == 0, INVALID_VALUE);
    REQUIRE(rank >= (interleave ? 3 : 1) && rank <= 5, INVALID_VALUE);
    for (unsigned i = 0; i < rank; i++) {
        REQUIRE(extents[i] && box[i] && box[i] <= 256 && steps[i] && steps[i] <= 8, INVALID_VALUE);
        REQUIRE(!i || strides[i - 1] % 16 == 0, INVALID_VALUE);
        note("extent=%zu stride=%zu box=%u step=%u", (size_t)extents[i], i ? (size_t)strides[i - 1] : 0, box[i], steps[i]);
        words[3 * i + 1] = extents[i], words[3 * i + 2] = i ? strides[i - 1] : 0, words[3 * i + 3] = box[i];
    }
    memcpy(map, words, sizeof words);
    return CUDA_SUCCESS;
}

API cuTensorMapReplaceAddress(CUtensorMap *map, void *address) {
    ENTER();
    REQUIRE((uintptr_t)address % 16 == 0, INVALID_VALUE);
    memcpy(map, &address, sizeof address);
    return CUDA_SUCCESS;
}
