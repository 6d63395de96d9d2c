/* posix.h on Windows' own calls, as far as the stand-in libraries need. They hold their lock meanwhile. */
#undef fflush
#undef fclose

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <windows.h>

#include <psapi.h>

extern IMAGE_DOS_HEADER __ImageBase;

void *dlopen(const char *name, int mode) { return (void)name, (void)mode, &__ImageBase; }

void *dlsym(void *library, const char *name) {
    HMODULE modules[1024] = {library};
    DWORD size = sizeof library;
    if (!library) EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    void *found = NULL;
    for (size_t i = 0; !found && i < min(size, sizeof modules) / sizeof *modules; i++)
        found = (void *)GetProcAddress(modules[i], name);
    return found;
}

static HANDLE handle_of(int file) { return (HANDLE)_get_osfhandle(file); }

/* Windows maps no file into a reservation. So a reservation is only found free, far from where the system allocates. */
void *mmap(void *address, size_t size, int protection, int flags, int file, int64_t offset) {
    if (flags & MAP_FIXED) UnmapViewOfFile(address);
    if (protection == PROT_NONE) {
        if (flags & MAP_FIXED) return address;
        for (char *far_away = (char *)(1ull << 45); far_away < (char *)(1ull << 46); far_away += size)
            if (VirtualAlloc(far_away, size, MEM_RESERVE, PAGE_NOACCESS) && VirtualFree(far_away, 0, MEM_RELEASE))
                return far_away;
        return MAP_FAILED;
    }
    HANDLE mapping = CreateFileMappingW(handle_of(file), NULL, PAGE_READWRITE, 0, 0, NULL);
    void *view = MapViewOfFileEx(mapping, FILE_MAP_WRITE, offset >> 32, (DWORD)offset, size, address);
    CloseHandle(mapping);
    return view ? view : MAP_FAILED;
}

int memfd_create(const char *name, unsigned flags) {
    (void)name, (void)flags;
    wchar_t directory[MAX_PATH], path[MAX_PATH];
    if (!GetTempPathW(MAX_PATH, directory) || !GetTempFileNameW(directory, L"sim", 0, path)) return -1;
    return _wopen(path, _O_RDWR | _O_BINARY | _O_TEMPORARY | _O_NOINHERIT);
}

/* The C library's would write every byte. */
int resize_file(int file, int64_t size) { return _lseeki64(file, size, SEEK_SET) < 0 || !SetEndOfFile(handle_of(file)); }

ssize_t pread(int file, void *data, size_t size, int64_t offset) {
    return _lseeki64(file, offset, SEEK_SET) < 0 ? -1 : _read(file, data, size);
}

ssize_t pwrite(int file, const void *data, size_t size, int64_t offset) {
    return _lseeki64(file, offset, SEEK_SET) < 0 ? -1 : _write(file, data, size);
}

int posix_memalign(void **base, size_t alignment, size_t size) {
    return (*base = _aligned_malloc(size, alignment)) ? 0 : ENOMEM;
}

char *strndup(const char *text, size_t length) { return strncpy(calloc(length + 1, 1), text, length); }

int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *limit) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t milliseconds = 1000 * (limit->tv_sec - now.tv_sec) + (limit->tv_nsec - now.tv_nsec) / 1000000;
    if (WaitForSingleObject(pthread_gethandle(thread), max(milliseconds, 0))) return ETIMEDOUT;
    return pthread_join(thread, result);
}

typedef struct Stream {
    FILE *file;
    char **text;
    size_t *size;
    struct Stream *next;
} Stream;

static Stream *memory_streams;

static Stream **find_stream(FILE *file) {
    Stream **link = &memory_streams;
    while (*link && (*link)->file != file) link = &(*link)->next;
    return link;
}

FILE *open_memstream(char **text, size_t *size) {
    Stream *stream = malloc(sizeof *stream);
    *stream = (Stream){_fdopen(memfd_create("stream", 0), "w+b"), text, size, memory_streams};
    *text = calloc(1, 1), *size = 0;
    return (memory_streams = stream)->file;
}

int flush_stream(FILE *file) {
    Stream *stream = *find_stream(file);
    if (!stream) return fflush(file);
    *stream->size = _ftelli64(file);
    *stream->text = realloc(*stream->text, *stream->size + 1);
    rewind(file);
    (*stream->text)[fread(*stream->text, 1, *stream->size, file)] = 0;
    return fseek(file, 0, SEEK_END);
}

int close_stream(FILE *file) {
    Stream **link = find_stream(file), *stream = *link;
    if (stream) flush_stream(file), *link = stream->next, free(stream);
    return fclose(file);
}
