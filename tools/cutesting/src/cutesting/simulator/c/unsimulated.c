/* Every other function of the driver, so that a program that links to it loads. Any definition elsewhere wins. */
#include "sim.h"

static CUresult refuse(const char *function, bool *told) {
    __attribute__((cleanup(leave))) CUresult entered = enter(function);
    if (!*told) fprintf(stderr, "Simulated driver: %s is not simulated.\n", function);
    *told = true;
    return CUDA_ERROR_NOT_SUPPORTED;
}

#ifdef _WIN32
/* A DLL exports no weak symbol, so this file is linked last. The linker sorts these sections by name. */
#define UNSIMULATED __attribute__((section(".text$unsimulated2")))
__asm__(".section .text$unsimulated1, \"x\"; __start_unsimulated: nop\n"
        ".section .text$unsimulated3, \"x\"; __stop_unsimulated: nop\n.text");
#else
#define UNSIMULATED __attribute__((weak, section("unsimulated")))
#endif

/* The label keeps the name from cuda.h's prototypes and macros. */
#define FUNCTION(name) \
    UNSIMULATED API absent_##name(void) __asm__(#name); \
    CUresult absent_##name(void) { \
        static bool told; \
        return refuse(#name, &told); \
    }
#include "functions.inc"

bool is_simulated(const void *function) {
    extern const char __start_unsimulated[], __stop_unsimulated[];
    return function && ((const char *)function < __start_unsimulated || (const char *)function >= __stop_unsimulated);
}
