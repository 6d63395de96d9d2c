/* Advice on managed memory, which is remembered for a whole allocation and moves nothing. The rules are cuda.h's. */
#include "sim.h"

API cuMemAdvise_v2(CUdeviceptr start, size_t size, CUmem_advise advice, CUmemLocation place) {
    ENTER();
    note("size=%zu advice=%d location=%d:%d", size, advice, place.type, place.id);
    bool names_accessor = advice == CU_MEM_ADVISE_SET_ACCESSED_BY || advice == CU_MEM_ADVISE_UNSET_ACCESSED_BY;
    TRY(check_managed(start, size, names_accessor || advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION ? &place : NULL));
    REQUIRE(!names_accessor || place.type <= CU_MEM_LOCATION_TYPE_HOST, INVALID_VALUE);
    Advice *given = &containing((void *)start)->allocation.advice;
    bool *accessor = &given->accessed_by[names_accessor && place.type == CU_MEM_LOCATION_TYPE_DEVICE ? place.id + 1 : 0];
    switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY: given->read_mostly = true; break;
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY: given->read_mostly = false; break;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION: given->preferred = place; break;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION: given->preferred = (CUmemLocation){0}; break;
    case CU_MEM_ADVISE_SET_ACCESSED_BY: *accessor = true; break;
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY: *accessor = false; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

static int type_of(CUmemLocation place) {
    return place.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT ? CU_MEM_LOCATION_TYPE_HOST_NUMA : place.type;
}

static int ordinal_of(CUmemLocation place) {
    return !place.type ? CU_DEVICE_INVALID : place.type == CU_MEM_LOCATION_TYPE_DEVICE ? place.id : CU_DEVICE_CPU;
}

API cuMemRangeGetAttribute(void *data, size_t bytes, CUmem_range_attribute attribute, CUdeviceptr start, size_t size) {
    ENTER();
    TRY(check_managed(start, size, NULL));
    REQUIRE(bytes == 4 || (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY && bytes && bytes % 4 == 0), INVALID_VALUE);
    const Advice *given = &containing((void *)start)->allocation.advice;
    int *value = data, *end = value + bytes / 4;
    switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: *value = given->read_mostly; break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: *value = ordinal_of(given->preferred); break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE: *value = type_of(given->preferred); break;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: *value = given->preferred.id; break;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: *value = ordinal_of(given->prefetched); break;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE: *value = type_of(given->prefetched); break;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID: *value = given->prefetched.id; break;
    case CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
        for (int i = 0; i <= DEVICES && value < end; i++)
            if (given->accessed_by[i]) *value++ = i - 1;
        while (value < end) *value++ = CU_DEVICE_INVALID;
        break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}
