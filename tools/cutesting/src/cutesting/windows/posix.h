/* The POSIX that the stand-in libraries use and MinGW lacks. Each of their sources gets this first. */
#pragma once

#define _GNU_SOURCE
#define __USE_MINGW_ANSI_STDIO 1
#include <io.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RTLD_NOW = 2, RTLD_NOLOAD = 4 };
#define RTLD_DEFAULT NULL
/* Whatever the name, the library that calls it. */
void *dlopen(const char *name, int mode);
void *dlsym(void *library, const char *name);

enum { PROT_NONE, PROT_READ, PROT_WRITE };
enum { MAP_SHARED = 1, MAP_PRIVATE = 2, MAP_FIXED = 16, MAP_ANONYMOUS = 32, MAP_NORESERVE = 64 };
enum { MFD_CLOEXEC, O_CLOEXEC = 0, _SC_PAGESIZE };
#define MAP_FAILED ((void *)-1)
#define sysconf(name) 65536
#define pid_t int
#define ftruncate resize_file
#define lseek _lseeki64
void *mmap(void *address, size_t size, int protection, int flags, int file, int64_t offset);
int memfd_create(const char *name, unsigned flags);
int resize_file(int file, int64_t size);
ssize_t pread(int file, void *data, size_t size, int64_t offset);
ssize_t pwrite(int file, const void *data, size_t size, int64_t offset);

/* In a `format` attribute, `printf` would mean that of an old Windows. */
#define format(style, ...) format(gnu_##style, __VA_ARGS__)

/* The memory is never freed. */
int posix_memalign(void **base, size_t alignment, size_t size);
char *strndup(const char *text, size_t length);
int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *limit);

/* The text is brought up to date by `fflush`. */
FILE *open_memstream(char **text, size_t *size);
int flush_stream(FILE *file);
int close_stream(FILE *file);
#define fflush flush_stream
#define fclose close_stream
