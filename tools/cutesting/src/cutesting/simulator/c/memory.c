/* Allocations, pools, copies and fills. */
#include "sim.h"

#include <unistd.h>

#define LARGEST_ALLOCATION ((size_t)1 << 32)
#define ALIGNMENT 512
/* New and freed memory hold these, so that reading either gives wrong data. */
#define FRESH 0xCD
#define STALE 0xDD

Object *allocations;
static Object *default_pools[MANAGED_MEMORY + 1][DEVICES];

/* The newest allocation that holds an address. Freed ones stay listed, and their addresses are never given out again. */
Object *containing(const void *address) {
    for (Object *found = allocations; found; found = found->next)
        if ((uintptr_t)address - (uintptr_t)found->allocation.base < found->allocation.size) return found;
    return NULL;
}

Object *list_allocation(void *base, size_t size, Memory memory, int device) {
    Object *allocation = create(ALLOCATION, device);
    allocation->allocation.base = base;
    allocation->allocation.size = size;
    allocation->allocation.memory = memory;
    allocation->next = allocations;
    return allocations = allocation;
}

CUresult allocate(void *result, size_t size, Memory memory, int device, Object *pool) {
    void *base = NULL;
    REQUIRE(size || pool, INVALID_VALUE);
    REQUIRE(!pool || !pool->imported, INVALID_VALUE); /* cuda.h, cuMemPoolImportFromShareableHandle */
    REQUIRE(size <= LARGEST_ALLOCATION, OUT_OF_MEMORY);
    REQUIRE(!pool || !pool->pool.limit || pool->pool.used + size <= pool->pool.limit, OUT_OF_MEMORY);
    if (size) {
        size_t offset = 0;
        if (pool && pool->file) REQUIRE(base = grow_shared_pool(pool, size, &offset), OUT_OF_MEMORY);
        else REQUIRE(!posix_memalign(&base, ALIGNMENT, size), OUT_OF_MEMORY);
        Object *allocation = list_allocation(memset(base, FRESH, size), size, memory, device);
        allocation->allocation.offset = offset;
        allocation->owner = pool;
    }
    if (pool && (pool->pool.used += size) > pool->pool.high) pool->pool.high = pool->pool.used;
    if (pool && pool->pool.used > pool->pool.reserved) pool->pool.reserved = pool->pool.used;
    memcpy(result, &base, sizeof base);
    return CUDA_SUCCESS;
}

static CUresult allocate_in_context(void *result, size_t size, Memory memory) {
    REQUIRE(current_context(), INVALID_CONTEXT);
    return allocate(result, size, memory, current_context()->device, NULL);
}

/* Without a stream, the memory goes at once. Only memory from outside a pool waits for the device first. */
static CUresult deallocate(void *base, Object *stream) {
    if (!base) return CUDA_SUCCESS;
    Object *allocation = containing(base);
    if (!allocation || allocation->allocation.base != base || allocation->allocation.registered ||
        allocation->allocation.mapped) {
        violation("%#zx is no allocation", (size_t)base);
        return CUDA_ERROR_INVALID_VALUE;
    }
    REQUIRE(look_up(ALLOCATION, allocation), INVALID_VALUE);
    if (allocation->allocation.of_graph) return free_after_graph(allocation, stream);
    Work work = {.action = FREE, .subject = allocation};
    if (stream) TRY(submit(stream, work));
    release(allocation);
    if (allocation->owner) allocation->owner->pool.used -= allocation->allocation.size;
    else if (!stream) finish_all();
    if (!stream) run_memory_work(&work);
    return CUDA_SUCCESS;
}

void run_memory_work(const Work *work) {
    if (work->action == FREE) {
        if (!work->subject->imported) memset(work->subject->allocation.base, STALE, work->subject->allocation.size);
        work->subject->allocation.gone = true;
    } else if ((work->subject && work->subject->allocation.gone) || (work->source && work->source->allocation.gone)) {
        violation("a queued copy or fill used memory that had been freed");
    } else if (work->action == COPY) {
        memmove(work->to, work->from, work->count);
    } else if (work->width == 1) {
        memset(work->to, work->value, work->count);
    } else {
        for (size_t i = 0; i < work->count; i++) memcpy(work->to + i * work->width, &work->value, work->width);
    }
}

/* Finds the allocation that a range lies in. There is none for pageable memory. */
CUresult find_range(const char *start, size_t size, Object **allocation) {
    REQUIRE(start, INVALID_VALUE);
    if (!(*allocation = containing(start))) return CUDA_SUCCESS;
    REQUIRE(look_up(ALLOCATION, *allocation), INVALID_VALUE);
    REQUIRE(!(*allocation)->allocation.forbidden, INVALID_VALUE);
    size_t left = (*allocation)->allocation.size - (start - (*allocation)->allocation.base);
    if (size <= left) return CUDA_SUCCESS;
    /* A range may run on from one mapping into the next. */
    Object *next = containing(start + left);
    REQUIRE((*allocation)->allocation.mapped && next && next->allocation.mapped, INVALID_VALUE);
    TRY(find_range(start + left, size - left, &next));
    return CUDA_SUCCESS;
}

static CUresult copy(void *to, const void *from, size_t size, CUstream handle, bool wait) {
    LOOK_UP_STREAM(stream, handle);
    if (!size) return CUDA_SUCCESS;
    Work work = {.action = COPY, .to = to, .from = (char *)from, .count = size};
    TRY(find_range(to, size, &work.subject));
    TRY(find_range(from, size, &work.source));
    TRY(submit(stream, work));
    /* The driver is done with pageable memory when the call returns. */
    if (wait || !work.subject || !work.source) finish(stream);
    return CUDA_SUCCESS;
}

static CUresult fill(CUdeviceptr to, unsigned value, unsigned width, size_t count, CUstream handle) {
    LOOK_UP_STREAM(stream, handle);
    if (!count) return CUDA_SUCCESS;
    Work work = {.action = FILL, .to = (char *)to, .count = count, .value = value, .width = width};
    TRY(find_range(work.to, count * width, &work.subject));
    REQUIRE(work.subject && to % width == 0, INVALID_VALUE);
    return submit(stream, work);
}

#define COPIES(blocking, queued, To, From) \
    API blocking(To to, From from, size_t size) { \
        ENTER(); \
        return copy((void *)to, (const void *)from, size, NULL, true); \
    } \
    API queued(To to, From from, size_t size, CUstream stream) { \
        ENTER(); \
        return copy((void *)to, (const void *)from, size, stream, false); \
    }
COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr)
COPIES(cuMemcpyDtoD, cuMemcpyDtoDAsync, CUdeviceptr, CUdeviceptr)
COPIES(cuMemcpyHtoD, cuMemcpyHtoDAsync, CUdeviceptr, const void *)
COPIES(cuMemcpyDtoH, cuMemcpyDtoHAsync, void *, CUdeviceptr)

#define FILLS(on_null_stream, queued, Element) \
    API on_null_stream(CUdeviceptr to, Element value, size_t count) { \
        ENTER(); \
        return fill(to, value, sizeof value, count, NULL); \
    } \
    API queued(CUdeviceptr to, Element value, size_t count, CUstream stream) { \
        ENTER(); \
        return fill(to, value, sizeof value, count, stream); \
    }
FILLS(cuMemsetD8, cuMemsetD8Async, unsigned char)
FILLS(cuMemsetD16, cuMemsetD16Async, unsigned short)
FILLS(cuMemsetD32, cuMemsetD32Async, unsigned)

API cuMemAlloc(CUdeviceptr *pointer, size_t size) {
    ENTER();
    return allocate_in_context(pointer, size, DEVICE_MEMORY);
}

API cuMemAllocManaged(CUdeviceptr *pointer, size_t size, unsigned flags) {
    ENTER();
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
    return allocate_in_context(pointer, size, MANAGED_MEMORY);
}

API cuMemAllocHost(void **pointer, size_t size) {
    ENTER();
    return allocate_in_context(pointer, size, PINNED_MEMORY);
}

API cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    (void)flags;
    return cuMemAllocHost(pointer, size);
}

API cuMemFree(CUdeviceptr pointer) {
    ENTER();
    return deallocate((void *)pointer, NULL);
}

API cuMemFreeHost(void *pointer) {
    ENTER();
    return deallocate(pointer, NULL);
}

API cuMemFreeAsync(CUdeviceptr pointer, CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    if (stream->owner) return capture_free(pointer, stream);
    TRY(refuse_unsafe_call()); /* ml-explore/mlx 2850 */
    return deallocate((void *)pointer, stream);
}

static CUresult pointer_attribute(void *value, CUpointer_attribute attribute, const Object *found, CUdeviceptr pointer) {
    Memory memory = found ? found->allocation.memory : DEVICE_MEMORY;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = !found ? 0 : memory == PINNED_MEMORY ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)value = memory == MANAGED_MEMORY; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)value = found ? found->device : CU_DEVICE_INVALID; break;
    case CU_POINTER_ATTRIBUTE_CONTEXT: *(Object **)value = found ? primary_context(found->device) : NULL; break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(CUdeviceptr *)value = found ? pointer : 0; break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: *(CUdeviceptr *)value = memory == DEVICE_MEMORY ? 0 : pointer; break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)value = found ? found->allocation.size : 0; break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(Object **)value = found ? found->owner : NULL; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

API cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
    ENTER();
    Object *found = containing((void *)pointer);
    REQUIRE(found && found->live, INVALID_VALUE);
    return pointer_attribute(value, attribute, found, pointer);
}

API cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr pointer) {
    ENTER();
    Object *found = containing((void *)pointer);
    for (unsigned i = 0; i < count; i++)
        TRY(pointer_attribute(values[i], attributes[i], found && found->live ? found : NULL, pointer));
    return CUDA_SUCCESS;
}

static Object *prepare_pool(Object *pool, Memory memory) {
    pool->pool.memory = memory;
    if (memory == DEVICE_MEMORY) pool->pool.access[pool->device] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return pool;
}

static Object *default_pool(Memory memory, int device) {
    Object **slot = &default_pools[memory][device];
    return *slot ? *slot : (*slot = prepare_pool(create_builtin(POOL, device), memory));
}

void note_access(const CUmemAccessDesc *access, size_t count) {
    for (; count--; access++) note("location=%d:%d access=%d", access->location.type, access->location.id, access->flags);
}

CUresult locate(const CUmemLocation *location, CUmemAllocationType type, Memory *memory, int *device) {
    bool on_device = location->type == CU_MEM_LOCATION_TYPE_DEVICE;
    REQUIRE(type != CU_MEM_ALLOCATION_TYPE_INVALID, INVALID_VALUE);
    REQUIRE(type != CU_MEM_ALLOCATION_TYPE_PINNED || location->type != CU_MEM_LOCATION_TYPE_INVALID, INVALID_VALUE);
    REQUIRE(!on_device || (location->id >= 0 && location->id < DEVICES), INVALID_VALUE);
    REQUIRE(location->type != CU_MEM_LOCATION_TYPE_HOST_NUMA || location->id == 0, INVALID_VALUE);
    *memory = type != CU_MEM_ALLOCATION_TYPE_PINNED ? MANAGED_MEMORY : on_device ? DEVICE_MEMORY : PINNED_MEMORY;
    *device = on_device ? location->id : 0;
    return CUDA_SUCCESS;
}

API cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    *pool = (CUmemoryPool)default_pool(DEVICE_MEMORY, device);
    return CUDA_SUCCESS;
}

API cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) { return cuDeviceGetMemPool(pool, device); }

#if CUDA_VERSION >= 13000
API cuMemGetMemPool(CUmemoryPool *pool, CUmemLocation *location, CUmemAllocationType type) {
    ENTER();
    Memory memory;
    int device;
    TRY(locate(location, type, &memory, &device));
    *pool = (CUmemoryPool)default_pool(memory, device);
    return CUDA_SUCCESS;
}

API cuMemGetDefaultMemPool(CUmemoryPool *pool, CUmemLocation *location, CUmemAllocationType type) {
    return cuMemGetMemPool(pool, location, type);
}
#endif

API cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties) {
    ENTER();
    Memory memory;
    int device;
    note("type=%d location=%d:%d handles=%d limit=%zu", properties->allocType, properties->location.type,
         properties->location.id, properties->handleTypes, properties->maxSize);
    TRY(locate(&properties->location, properties->allocType, &memory, &device));
    /* cuda.h, cuMemPoolCreate: a pool on no particular node of the host cannot be shared. */
    REQUIRE(!properties->handleTypes || properties->location.type != CU_MEM_LOCATION_TYPE_HOST, INVALID_VALUE);
    Object *pool = prepare_pool(create(POOL, device), memory);
    if (properties->handleTypes) {
        TRY(share_pool(pool));
        pool->pool.identity = identity_of(pool->file);
    }
    pool->pool.limit = properties->maxSize;
    *handle = (CUmemoryPool)pool;
    return CUDA_SUCCESS;
}

API cuMemPoolDestroy(CUmemoryPool handle) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    release(pool);
    if (pool->file) close(pool->file);
    return pool->builtin ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult allocate_in_stream(CUdeviceptr *pointer, size_t size, Object *pool, Object *stream) {
    if (stream->owner && size) return capture_allocation(pointer, size, stream);
    return allocate(pointer, size, pool->pool.memory, pool->device, pool);
}

API cuMemAllocFromPoolAsync(CUdeviceptr *pointer, size_t size, CUmemoryPool handle, CUstream stream_handle) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    LOOK_UP_STREAM(stream, stream_handle);
    return allocate_in_stream(pointer, size, pool, stream);
}

API cuMemAllocAsync(CUdeviceptr *pointer, size_t size, CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    return allocate_in_stream(pointer, size, default_pool(DEVICE_MEMORY, stream->device), stream);
}

API cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC:
    case CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES: *(int *)value = 1; break;
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: *(uint64_t *)value = pool->pool.threshold; break;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: *(uint64_t *)value = pool->pool.used; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: *(uint64_t *)value = pool->pool.reserved; break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: *(uint64_t *)value = pool->pool.high; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

API cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    REQUIRE(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, NOT_SUPPORTED);
    pool->pool.threshold = *(uint64_t *)value;
    note("threshold=%zu", (size_t)pool->pool.threshold);
    return CUDA_SUCCESS;
}

API cuMemPoolTrimTo(CUmemoryPool handle, size_t kept) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    if (kept < pool->pool.reserved) pool->pool.reserved = kept > pool->pool.used ? kept : pool->pool.used;
    return CUDA_SUCCESS;
}

API cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *map, size_t count) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    note_access(map, count);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(map[i].location.id >= 0 && map[i].location.id < DEVICES, INVALID_DEVICE);
        pool->pool.access[map[i].location.id] = map[i].flags;
    }
    return CUDA_SUCCESS;
}

API cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool handle, CUmemLocation *location) {
    ENTER();
    LOOK_UP(pool, POOL, handle);
    REQUIRE(location->id >= 0 && location->id < DEVICES, INVALID_DEVICE);
    *flags = pool->pool.access[location->id];
    return CUDA_SUCCESS;
}
