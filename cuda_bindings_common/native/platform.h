/* All that the C of cuda.bindings and cuda.core knows about an operating system or a compiler.
 *
 * `long` has 32 bits on Windows, and `char` is unsigned on Arm: hold an address or a size in a type of <stdint.h>.
 */
#pragma once

#include <stdint.h>

/* `cb_find_symbol(library, name)` takes the handle that ctypes has for a library. */
#ifdef _WIN32
/* Declared as <windows.h> does, whose macros would take names that CUDA and Cython use. */
struct HINSTANCE__;
__declspec(dllimport) intptr_t (*GetProcAddress(struct HINSTANCE__ *library, const char *name))();
#define cb_find_symbol(library, name) ((void *)GetProcAddress(library, name))
#define CB_EXPORT __declspec(dllexport)
#else
#include <dlfcn.h>
#define cb_find_symbol dlsym
#define CB_EXPORT __attribute__((visibility("default")))
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "a narrow value is expected at the start of its slot"
#endif

/* The atomic operations take a plain `int` or pointer variable. CB_OBSERVE and CB_PUBLISH are an acquire and a release,
 * and the rest are sequentially consistent. CB_ADD is for an `int`, and CB_REPLACE for a pointer: it stores `value` if
 * the variable is still `expected`, and otherwise updates `expected` and is false. */
#if defined(__GNUC__) || defined(__clang__)

#ifdef __clang__
#define CB_COMPILER "Clang " __clang_version__
#else
#define CB_COMPILER "GCC " __VERSION__
#endif
#define CB_COLD __attribute__((cold, noinline))
#define CB_NOINLINE __attribute__((noinline))
#define CB_INLINE inline __attribute__((always_inline))
#define CB_UNUSED __attribute__((unused))
#define CB_THREAD_LOCAL __thread

#define CB_OBSERVE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define CB_PUBLISH(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define CB_LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define CB_STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)
#define CB_EXCHANGE(variable, value) __atomic_exchange_n(&(variable), value, __ATOMIC_SEQ_CST)
#define CB_ADD(variable, value) __atomic_add_fetch(&(variable), value, __ATOMIC_SEQ_CST)
#define CB_REPLACE(variable, expected, value) \
    __atomic_compare_exchange_n(&(variable), &(expected), value, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

/* Only the bindings' runtime uses these. Microsoft's cl has nothing like the first, so it needs their clang-cl. */
#define CB_AT_END_OF_SCOPE(function) __attribute__((cleanup(function)))
#define cb_trailing_zeros __builtin_ctz
#define cb_add_overflows __builtin_add_overflow
#define cb_multiply_overflows __builtin_mul_overflow

#else /* Microsoft's cl, from Visual Studio 17.9, for x64: there a volatile read is an acquire. */

#include <intrin.h>

#define CB_COMPILER "MSVC " Py_STRINGIFY(_MSC_FULL_VER)
#define CB_COLD __declspec(noinline)
#define CB_NOINLINE __declspec(noinline)
#define CB_INLINE __forceinline
#define CB_UNUSED
#define CB_THREAD_LOCAL __declspec(thread)

static inline intptr_t cb_exchange(volatile void *place, size_t size, intptr_t value) {
    return size == sizeof(long) ? _InterlockedExchange(place, (long)value) : _InterlockedExchange64(place, value);
}

static inline int cb_replace(void *volatile *place, void **expected, void *value) {
    void *wanted = *expected;
    return (*expected = _InterlockedCompareExchangePointer(place, value, wanted)) == wanted;
}

#define CB_LOAD(variable) (*(__typeof__(variable) volatile *)&(variable))
#define CB_EXCHANGE(variable, value) ((__typeof__(variable))cb_exchange(&(variable), sizeof(variable), (intptr_t)(value)))
#define CB_STORE(variable, value) (void)CB_EXCHANGE(variable, value)
#define CB_OBSERVE CB_LOAD
#define CB_PUBLISH CB_STORE
#define CB_ADD(variable, value) (_InterlockedExchangeAdd((volatile long *)&(variable), value) + (value))
#define CB_REPLACE(variable, expected, value) cb_replace((void *volatile *)&(variable), (void **)&(expected), value)

#endif
