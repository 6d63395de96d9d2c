/* Interprets the generated tables: makes each library's classes, and converts every call's arguments and results.
 *
 * The parts are one translation unit, so that the compiler can inline across them. Each uses only those above it and
 * what runtime.h declares. Unless it says otherwise, a function returns -1 or NULL with an exception set.
 */

#include "runtime/runtime.h"

#include "runtime/errors.c"
#include "runtime/numbers.c"
#include "runtime/text.c"
#include "runtime/enums.c"
#include "runtime/blocks.c"
#include "runtime/handles.c"
#include "runtime/records.c"
#include "runtime/pointers.c"
#include "runtime/kernel_params.c"
#include "runtime/values.c"
#include "runtime/members.c"
#include "runtime/spans.c"
#include "runtime/structs.c"
#include "runtime/struct_members.c"
#include "runtime/attributes.c"
#include "runtime/arguments.c"
#include "runtime/lengths.c"
#include "runtime/calls.c"
#include "runtime/scripts.c"
#include "runtime/quick_calls.c"
#include "runtime/selectors.c"
#include "runtime/wrappers.c"
#include "runtime/classes.c"
#include "runtime/modules.c"
#include "runtime/services.c"

static cb_runtime entry_points = {populate, publish};

COLD static int add_type(PyObject *module, PyTypeObject **type, PyType_Spec *spec) {
    if (!*type && !(*type = (PyTypeObject *)PyType_FromSpec(spec))) return -1;
    return PyModule_AddType(module, *type);
}

COLD static int execute(PyObject *module) {
    OWNED capsule = PyCapsule_New(&entry_points, "cb_runtime", NULL);
    bool failed = PyModule_AddObjectRef(module, "entry_points", capsule) || add_errors(module) || find_small_ints() ||
                  add_type(module, &BlockType, &block_spec) || add_type(module, &PinType, &pin_spec) ||
                  add_type(module, &HandleType, &handle_spec) || add_type(module, &RecordType, &record_spec) ||
                  add_type(module, &StructsType, &structs_spec) || add_type(module, &MemberType, &member_spec) ||
                  add_type(module, &FromPtrType, &from_ptr_spec) || add_enum_call(module);
    return -failed;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, execute}, CB_INTERPRETER_SLOTS{0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cuda.bindings._runtime", "Interprets the generated tables.",
                                 .m_methods = services, .m_slots = slots};

PyMODINIT_FUNC PyInit__runtime(void) { return PyModuleDef_Init(&definition); }
