/* Virtual memory. Physical memory is a file in memory, and a mapping is an allocation. The rules are cuda.h's. */
#include "sim.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define GRANULARITY ((size_t)2 << 20)
#define ADDRESSES ((size_t)1 << 36)
#define UNBACKED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

typedef struct { pid_t process; int file; } FabricName;

/* Addresses are given out in rising order and only once, so only the newest reservation can be continued. */
static uintptr_t unused, end;
static Object *reservations;

static CUresult check_properties(const CUmemAllocationProp *wanted) {
    CUmemLocation place = wanted->location;
    REQUIRE(wanted->type == CU_MEM_ALLOCATION_TYPE_PINNED, INVALID_VALUE);
    REQUIRE(place.type >= CU_MEM_LOCATION_TYPE_DEVICE && place.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA, INVALID_VALUE);
    REQUIRE(place.type != CU_MEM_LOCATION_TYPE_HOST || !wanted->requestedHandleTypes, INVALID_VALUE);
    /* The host as a whole has no id. */
    if (place.type == CU_MEM_LOCATION_TYPE_HOST) return CUDA_SUCCESS;
    REQUIRE(place.id >= 0 && place.id < (place.type == CU_MEM_LOCATION_TYPE_DEVICE ? DEVICES : 1), INVALID_VALUE);
    return CUDA_SUCCESS;
}

API cuMemGetAllocationGranularity(size_t *out, const CUmemAllocationProp *wanted, CUmemAllocationGranularity_flags option) {
    ENTER();
    REQUIRE(option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, INVALID_VALUE);
    note("option=%d", option);
    *out = GRANULARITY;
    return check_properties(wanted);
}

API cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment, CUdeviceptr hint, unsigned long long flags) {
    ENTER();
    note("size=%zu alignment=%zu hinted=%d", size, alignment, hint != 0);
    REQUIRE(size && !flags && !((size | hint) % GRANULARITY) && !(alignment & (alignment - 1)), INVALID_VALUE);
    if (!end) {
        void *space = mmap(NULL, ADDRESSES, PROT_NONE, UNBACKED, -1, 0);
        REQUIRE(space != MAP_FAILED, OUT_OF_MEMORY);
        end = (unused = (uintptr_t)space) + ADDRESSES;
    }
    if (alignment < GRANULARITY) alignment = GRANULARITY;
    uintptr_t start = (unused + alignment - 1) / alignment * alignment;
    REQUIRE(start < end && size <= end - start, OUT_OF_MEMORY);
    Object *range = create(RESERVATION, 0);
    range->allocation.base = (char *)(*out = start);
    range->allocation.size = size;
    range->next = reservations;
    reservations = range;
    unused = start + size;
    return CUDA_SUCCESS;
}

static Object *reservation_of(CUdeviceptr start, size_t size) {
    for (Object *range = reservations; range; range = range->next) {
        size_t offset = start - (uintptr_t)range->allocation.base;
        if (range->live && offset < range->allocation.size && size <= range->allocation.size - offset) return range;
    }
    return NULL;
}

static Object *mapping_at(CUdeviceptr address) {
    Object *found = containing((void *)address);
    return found && found->live && found->allocation.mapped ? found : NULL;
}

static bool is_unmapped(CUdeviceptr start, size_t size) {
    for (size_t offset = 0; offset < size; offset += GRANULARITY)
        if (mapping_at(start + offset)) return false;
    return true;
}

API cuMemAddressFree(CUdeviceptr start, size_t size) {
    ENTER();
    Object *range = reservation_of(start, size);
    bool allowed = range && range->allocation.size == size && is_unmapped(start, size);
    if (!allowed) violation("the range is not one whole reservation, or is still mapped");
    REQUIRE(allowed, INVALID_VALUE);
    release(range);
    return CUDA_SUCCESS;
}

/* The memory's properties follow it in its file, where other processes find them. */
static CUmemAllocationProp properties_of(const Object *physical) {
    CUmemAllocationProp found = {0};
    return pread(physical->file, &found, sizeof found, physical->allocation.size) > 0 ? found : (CUmemAllocationProp){0};
}

static CUresult open_physical(CUmemGenericAllocationHandle *out, int file) {
    off_t size = lseek(file, 0, SEEK_END);
    if (size % (off_t)GRANULARITY != sizeof(CUmemAllocationProp)) return close(file), CUDA_ERROR_INVALID_VALUE;
    Object *physical = create(PHYSICAL, 0);
    physical->file = file;
    physical->allocation.size = size - sizeof(CUmemAllocationProp);
    CUmemAllocationProp found = properties_of(physical);
    physical->device = found.location.type == CU_MEM_LOCATION_TYPE_DEVICE ? found.location.id : 0;
    physical->allocation.memory = found.location.type == CU_MEM_LOCATION_TYPE_DEVICE ? DEVICE_MEMORY : PINNED_MEMORY;
    physical->flags = found.requestedHandleTypes;
    *out = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

API cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *out, CUmemGenericAllocationHandle handle) {
    ENTER();
    LOOK_UP(physical, PHYSICAL, (void *)handle);
    *out = properties_of(physical);
    return CUDA_SUCCESS;
}

API cuMemCreate(CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *wanted, unsigned long long flags) {
    ENTER();
    note("size=%zu location=%d:%d handles=%d rdma=%d", size, wanted->location.type, wanted->location.id,
         wanted->requestedHandleTypes, wanted->allocFlags.gpuDirectRDMACapable);
    TRY(check_properties(wanted));
    REQUIRE(size && !flags && !(size % GRANULARITY), INVALID_VALUE);
    REQUIRE(size <= (size_t)1 << 32, OUT_OF_MEMORY);
    int file = memfd_create("simulated memory", MFD_CLOEXEC);
    REQUIRE(pwrite(file, wanted, sizeof *wanted, size) > 0, OUT_OF_MEMORY);
    return open_physical(out, file);
}

API cuMemRelease(CUmemGenericAllocationHandle handle) {
    ENTER();
    LOOK_UP(physical, PHYSICAL, (void *)handle);
    close(physical->file);
    release(physical);
    return CUDA_SUCCESS;
}

API cuMemMap(CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) {
    ENTER();
    LOOK_UP(physical, PHYSICAL, (void *)handle);
    REQUIRE(!offset && !flags && size == physical->allocation.size && !(start % GRANULARITY), INVALID_VALUE);
    REQUIRE(reservation_of(start, size) && is_unmapped(start, size), INVALID_VALUE);
    void *base = mmap((void *)start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->file, 0);
    REQUIRE(base != MAP_FAILED, OUT_OF_MEMORY);
    Object *mapping = list_allocation(base, size, physical->allocation.memory, physical->device);
    /* A new mapping is open to nobody. */
    mapping->allocation.mapped = mapping->allocation.forbidden = true;
    return CUDA_SUCCESS;
}

API cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *access, size_t count) {
    ENTER();
    note_access(access, count);
    REQUIRE(size && count, INVALID_VALUE);
    for (CUdeviceptr address = start; address < start + size; address += GRANULARITY) {
        REQUIRE(mapping_at(address), INVALID_VALUE);
        mapping_at(address)->allocation.forbidden = !access->flags;
    }
    return CUDA_SUCCESS;
}

/* It takes whole mappings, and does not promise to wait for work that uses them. */
API cuMemUnmap(CUdeviceptr start, size_t size) {
    ENTER();
    for (CUdeviceptr address = start; address < start + size;) {
        Object *mapping = mapping_at(address);
        REQUIRE(mapping && mapping->allocation.base == (char *)address, INVALID_VALUE);
        REQUIRE((address += mapping->allocation.size) <= start + size, INVALID_VALUE);
        mapping->allocation.gone = true;
        release(mapping);
        mmap(mapping->allocation.base, mapping->allocation.size, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0);
    }
    return CUDA_SUCCESS;
}

API cuMemExportToShareableHandle(void *out, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                                 unsigned long long flags) {
    ENTER();
    LOOK_UP(physical, PHYSICAL, (void *)handle);
    REQUIRE(!flags && type & physical->flags, INVALID_VALUE);
    FabricName name = {getpid(), physical->file};
    if (type == CU_MEM_HANDLE_TYPE_FABRIC) memcpy(memset(out, 0, sizeof(CUmemFabricHandle)), &name, sizeof name);
    else *(int *)out = dup(physical->file);
    return CUDA_SUCCESS;
}

API cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *out, void *handle, CUmemAllocationHandleType type) {
    ENTER();
    FabricName name = {getpid(), (int)(intptr_t)handle};
    if (type == CU_MEM_HANDLE_TYPE_FABRIC) memcpy(&name, handle, sizeof name);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", name.process, name.file);
    int file = type == CU_MEM_HANDLE_TYPE_FABRIC ? open(path, O_RDWR | O_CLOEXEC) : dup(name.file);
    REQUIRE(file >= 0, INVALID_VALUE);
    return open_physical(out, file);
}
