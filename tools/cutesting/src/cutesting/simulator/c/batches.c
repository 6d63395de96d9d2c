/* Batches of copies, and the migration of managed memory, which has nowhere to go here. The rules are cuda.h's. */
#include "sim.h"

#define DISCARDED 0xDD

CUresult check_managed(CUdeviceptr start, size_t size, const CUmemLocation *to) {
    Object *found = containing((void *)start);
    REQUIRE(size && found && found->live && found->allocation.memory == MANAGED_MEMORY, INVALID_VALUE);
    REQUIRE(size <= found->allocation.size - (start - (CUdeviceptr)found->allocation.base), INVALID_VALUE);
    if (!to) return CUDA_SUCCESS;
    REQUIRE(to->type >= CU_MEM_LOCATION_TYPE_DEVICE && to->type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, INVALID_VALUE);
    REQUIRE(to->type != CU_MEM_LOCATION_TYPE_DEVICE || (to->id >= 0 && to->id < DEVICES), INVALID_DEVICE);
    REQUIRE(to->type != CU_MEM_LOCATION_TYPE_HOST_NUMA || to->id == 0, INVALID_VALUE);
    return CUDA_SUCCESS;
}

static CUresult prefetch(CUdeviceptr start, size_t size, const CUmemLocation *to) {
    TRY(check_managed(start, size, to));
    if (to) note("size=%zu location=%d:%d", size, to->type, to->id);
    if (to) containing((void *)start)->allocation.advice.prefetched = *to;
    return CUDA_SUCCESS;
}

API cuMemPrefetchAsync_v2(CUdeviceptr start, size_t size, CUmemLocation to, unsigned flags, CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    REQUIRE(!flags, INVALID_VALUE);
    return prefetch(start, size, &to);
}

#if CUDA_VERSION >= 13000
/* Each of a batch's `given` settings holds from its index up to the next one's. */
static CUresult check_batch(size_t count, const size_t *indices, size_t given, CUstream handle) {
    LOOK_UP_STREAM(stream, handle);
    REQUIRE(count && (uintptr_t)handle > (uintptr_t)CU_STREAM_LEGACY, INVALID_VALUE);
    REQUIRE(!indices || (given && !indices[0] && indices[given - 1] < count), INVALID_VALUE);
    for (size_t i = 1; i < given; i++) REQUIRE(indices[i - 1] < indices[i], INVALID_VALUE);
    return CUDA_SUCCESS;
}

static size_t setting_of(size_t item, const size_t *indices, size_t given) {
    while (indices[given - 1] > item) given--;
    return given - 1;
}

/* The order within a batch is open, so it is the one that a careless caller least expects. */
API cuMemcpyBatchAsync(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, CUmemcpyAttributes *attributes,
                       size_t *indices, size_t given, CUstream stream) {
    {
        ENTER();
        REQUIRE(indices, INVALID_VALUE);
        TRY(check_batch(count, indices, given, stream));
        for (CUmemcpyAttributes *each = attributes; each < attributes + given; each++) {
            note("order=%d source=%d:%d target=%d:%d flags=%u", each->srcAccessOrder, each->srcLocHint.type,
                 each->srcLocHint.id, each->dstLocHint.type, each->dstLocHint.id, each->flags);
            REQUIRE(each->srcAccessOrder && each->srcAccessOrder <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY, INVALID_VALUE);
            REQUIRE(each->flags <= CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE, INVALID_VALUE);
        }
    }
    while (count--) {
        TRY(cuMemcpyAsync(to[count], from[count], sizes[count], stream));
        if (attributes[setting_of(count, indices, given)].srcAccessOrder == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL)
            TRY(cuStreamSynchronize(stream));
    }
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13020
API cuMemcpyWithAttributesAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUmemcpyAttributes *attributes,
                                CUstream stream) {
    return cuMemcpyBatchAsync(&to, &from, &size, 1, attributes, &(size_t){0}, 1, stream);
}
#endif

static CUresult check_migration(CUdeviceptr *starts, size_t *sizes, size_t count, CUmemLocation *to, size_t *indices,
                                size_t given, unsigned long long flags, CUstream stream) {
    REQUIRE(!flags, INVALID_VALUE);
    TRY(check_batch(count, indices, given, stream));
    for (size_t i = 0; i < count; i++) TRY(prefetch(starts[i], sizes[i], to ? to + setting_of(i, indices, given) : NULL));
    return CUDA_SUCCESS;
}

/* What was discarded reads as wrong data. */
static CUresult discard(CUdeviceptr *starts, size_t *sizes, size_t count, CUstream stream) {
    for (size_t i = 0; i < count; i++) TRY(cuMemsetD8Async(starts[i], DISCARDED, sizes[i], stream));
    return CUDA_SUCCESS;
}

API cuMemPrefetchBatchAsync(CUdeviceptr *starts, size_t *sizes, size_t count, CUmemLocation *to, size_t *indices,
                            size_t given, unsigned long long flags, CUstream stream) {
    ENTER();
    REQUIRE(to && indices, INVALID_VALUE);
    return check_migration(starts, sizes, count, to, indices, given, flags, stream);
}

API cuMemDiscardBatchAsync(CUdeviceptr *starts, size_t *sizes, size_t count, unsigned long long flags, CUstream stream) {
    {
        ENTER();
        TRY(check_migration(starts, sizes, count, NULL, NULL, 0, flags, stream));
    }
    return discard(starts, sizes, count, stream);
}

API cuMemDiscardAndPrefetchBatchAsync(CUdeviceptr *starts, size_t *sizes, size_t count, CUmemLocation *to,
                                      size_t *indices, size_t given, unsigned long long flags, CUstream stream) {
    TRY(cuMemPrefetchBatchAsync(starts, sizes, count, to, indices, given, flags, stream));
    return discard(starts, sizes, count, stream);
}
#endif
