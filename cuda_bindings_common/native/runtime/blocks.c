/* Memory, and what the pointers in it keep alive. */

static Spares spare_blocks;

/* For memory that somebody else owns. The collector need not know of a block until it refers to something. */
static Block *foreign_block(char *data, Py_ssize_t size, PyObject *base) {
    Block *block = new_object(&spare_blocks, BlockType);
    if (!block) return NULL;
    block->data = data, block->size = size, block->base = Py_XNewRef(base);
    block->allocation = NULL, block->kept = NULL, block->member = block->counter = NULL, block->readonly = false;
    if (base) PyObject_GC_Track(block);
    return block;
}

static NOINLINE Block *zeroed_block(size_t size, uintptr_t alignment) {
    Block *block = foreign_block(NULL, (Py_ssize_t)size, NULL);
    if (!block) return NULL;
    if (size <= sizeof block->room && alignment <= 16) {
        /* In pieces of a known size. For any other, the compiler uses a string instruction that is slow to start. */
        _Static_assert(sizeof block->room == 4 * 64, "the pieces must cover the room");
        memset(block->room, 0, 64);
        if (size > 64) memset(block->room + 64, 0, 64);
        if (size > 128) memset(block->room + 128, 0, 64);
        if (size > 192) memset(block->room + 192, 0, 64);
        block->data = block->room;
        return block;
    }
    uintptr_t slack = alignment > 16 ? alignment - 1 : 0;
    if (!(block->allocation = PyMem_Calloc(1, size + slack))) return Py_DECREF(block), (Block *)PyErr_NoMemory();
    block->data = (char *)(((uintptr_t)block->allocation + slack) & ~slack);
    return block;
}

static inline void free_memory(Block *block) {
    if (block->allocation) PyMem_Free(block->allocation);
    free_object(&spare_blocks, block, true);
}

static void free_block(Block *block) {
    if (!block->kept && !block->base) {
        free_memory(block);
        return;
    }
    PyObject_GC_UnTrack(block);
    /* Structs that own each other in a long chain would overflow the stack. */
    Py_TRASHCAN_BEGIN(block, free_block)
    Py_XDECREF(block->kept);
    Py_XDECREF(block->base);
    free_memory(block);
    Py_TRASHCAN_END
}

static int traverse_block(Block *block, visitproc visit, void *arg) {
    Py_VISIT(block->kept);
    Py_VISIT(block->base);
    return 0;
}

static int export_block(Block *block, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, (PyObject *)block, block->data, block->size, block->readonly, flags);
}

static PyType_Spec block_spec = {
    "cuda.bindings._runtime.Block", sizeof(Block), 0, FINAL_CLASS,
    (PyType_Slot[]){{Py_tp_dealloc, free_block}, {Py_tp_traverse, traverse_block}, {Py_bf_getbuffer, export_block}, {0}},
};

/* Sets a block's `kept` or `base`, which was NULL, to a new reference. */
static void attach(Block *block, PyObject **field, PyObject *value) {
    if (value && !block->kept && !block->base) PyObject_GC_Track(block);
    *field = value;
}

/* Borrowed. */
static PyObject *kept_by(Block *block) {
    LOCK(block);
    if (!block->kept) attach(block, &block->kept, PyDict_New());
    return block->kept;
}

/* A new reference, or NULL with no exception. */
static PyObject *kept_at(Block *block, const void *place) {
    if (!block->kept) return NULL;
    LOCK(block);
    OWNED key = PyLong_FromVoidPtr((void *)place);
    if (!key) PyErr_Clear();
    return key ? Py_XNewRef(PyDict_GetItem(block->kept, key)) : NULL;
}

/* Keeps `target`, or nothing, alive for the pointer at `place`, and lets go of what that pointed into before. */
static NOINLINE int keep(Block *block, const void *place, PyObject *target) {
    if (!target && !block->kept) return 0;
    LOCK(block);
    OWNED key = PyLong_FromVoidPtr((void *)place);
    if (!key || !kept_by(block)) return -1;
    if (target) return PyDict_SetItem(block->kept, key, target);
    return PyDict_GetItem(block->kept, key) ? PyDict_DelItem(block->kept, key) : 0;
}

/* Steps through what the pointers in a range keep alive. The block must be locked. */
static bool next_kept(Block *block, const char *start, size_t size, Py_ssize_t *step, char **place, PyObject **target) {
    PyObject *key;
    int64_t address;
    while (block->kept && PyDict_Next(block->kept, step, &key, target))
        if (read_int(key, &address) && (uintptr_t)address - (uintptr_t)start < size) return *place = (char *)address, true;
    return false;
}

/* Notes in `targets`, under its offset, what each pointer in a range keeps alive, or `instead`. */
static int note_kept(PyObject *targets, Block *block, const char *start, size_t size, PyObject *instead) {
    LOCK(block);
    char *place;
    PyObject *target;
    for (Py_ssize_t step = 0; next_kept(block, start, size, &step, &place, &target);) {
        OWNED offset = PyLong_FromSsize_t(place - start);
        if (!offset || PyDict_SetItem(targets, offset, instead ? instead : target)) return -1;
    }
    return 0;
}

/* Copies the bytes, and with them the duty to keep their pointers' targets alive. */
static int copy_memory(Block *block, char *place, Block *source, const char *from, size_t size) {
    memmove(place, from, size);
    if (!block->kept && !source->kept) return 0;
    OWNED targets = PyDict_New();
    if (!targets || note_kept(targets, block, place, size, Py_None) || note_kept(targets, source, from, size, NULL))
        return -1;
    PyObject *offset, *target;
    for (Py_ssize_t step = 0; PyDict_Next(targets, &step, &offset, &target);)
        if (keep(block, place + PyLong_AsSsize_t(offset), target == Py_None ? NULL : target)) return -1;
    return 0;
}
