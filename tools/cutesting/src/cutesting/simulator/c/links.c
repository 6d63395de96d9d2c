/* The driver's linker. It resolves nothing: its output is its one cubin, or the text of all its PTX. */
#include "sim.h"

static void write_log(char *log, size_t size, const char *text) {
    if (log && size) snprintf(log, size, "%s", text);
}

API cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *out) {
    ENTER();
    REQUIRE(current_context(), INVALID_CONTEXT);
    Object *link = create(LINK, current_context()->device);
    for (unsigned i = 0; i < count; i++) {
        switch (options[i]) {
        case CU_JIT_INFO_LOG_BUFFER: link->link.info = values[i]; break;
        case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: link->link.info_size = (uintptr_t)values[i]; break;
        case CU_JIT_ERROR_LOG_BUFFER: link->link.errors = values[i]; break;
        case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: link->link.errors_size = (uintptr_t)values[i]; break;
        default: note("option %d=%u", options[i], (unsigned)(uintptr_t)values[i]);
        }
    }
    *out = (CUlinkState)link;
    return CUDA_SUCCESS;
}

API cuLinkAddData(CUlinkState handle, CUjitInputType type, void *data, size_t size, const char *name, unsigned count,
                  CUjit_option *options, void **values) {
    (void)count, (void)options, (void)values;
    ENTER();
    LOOK_UP(link, LINK, handle);
    note("type=%d name=%s", type, name ? name : "");
    REQUIRE(size, INVALID_VALUE);
    if (type == CU_JIT_INPUT_PTX) {
        /* cuda.h, cuLinkAddData: PTX must end with a NUL. */
        const char *end = memchr(data, 0, size);
        if (!end) violation("the PTX does not end with a NUL");
        if (!end || !strstr(data, ".version")) {
            write_log(link->link.errors, link->link.errors_size, "simulated ptxas: missing .version");
            return CUDA_ERROR_INVALID_PTX;
        }
        size = end - (char *)data;
    }
    REQUIRE(type == CU_JIT_INPUT_PTX ? !link->flags : type == CU_JIT_INPUT_CUBIN && !link->link.size, NOT_SUPPORTED);
    link->flags = type == CU_JIT_INPUT_CUBIN;
    link->link.image = realloc(link->link.image, link->link.size + size + 1);
    memcpy(link->link.image + link->link.size, data, size);
    link->link.image[link->link.size += size] = 0;
    return CUDA_SUCCESS;
}

API cuLinkComplete(CUlinkState handle, void **image, size_t *size) {
    ENTER();
    LOOK_UP(link, LINK, handle);
    REQUIRE(link->link.size, INVALID_VALUE);
    write_log(link->link.info, link->link.info_size, "simulated link");
    *image = link->link.image;
    if (size) *size = link->link.size + !link->flags;
    return CUDA_SUCCESS;
}

API cuLinkDestroy(CUlinkState handle) {
    ENTER();
    LOOK_UP(link, LINK, handle);
    free(link->link.image);
    release(link);
    return CUDA_SUCCESS;
}
