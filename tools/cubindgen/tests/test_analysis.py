import pytest

from cubindgen.binding import Flag, Kind, Role
from cubindgen.errors import GeneratorError

TYPES = "typedef struct s_st *handle; typedef struct { int x; } box; typedef unsigned long long address;\n"


@pytest.mark.parametrize(
    ("declaration", "role", "kind"),
    [
        ("size_t n", Role.IN, Kind.INTEGER),
        ("float f", Role.IN, Kind.FLOAT),
        ("handle h", Role.IN, Kind.HANDLE),
        ("address a", Role.IN, Kind.HANDLE),
        ("box b", Role.IN, Kind.RECORD),
        ("void *p", Role.IN, Kind.ADDRESS),
        ("int (*callback)(void)", Role.IN, Kind.ADDRESS),
        ("const char *name", Role.IN, Kind.STRING),
        ("const box *b", Role.REF, Kind.RECORD),
        ("int *n", Role.OUT, Kind.INTEGER),
        ("box *b", Role.OUT, Kind.RECORD),
        ("void **p", Role.OUT, Kind.ADDRESS),
        ("const char **name", Role.OUT, Kind.STRING),
        ("struct s_st **h", Role.OUT, Kind.HANDLE),
    ],
)
def test_the_usual_parameters_need_no_override(project, declaration, role, kind):
    (param,) = project.analyse(f"{TYPES} status_t f({declaration});").calls[0].params
    assert (param.role, param.shape.kind) == (role, kind)


@pytest.mark.parametrize(
    ("declaration", "name"),
    [
        ("status_t f(char *text);", "f.text"),
        ("status_t f(const int *values);", "f.values"),
        ("status_t f(handle *nodes, size_t numNodes);", "f.nodes"),
        ("status_t f(const box *itemList, int count);", "f.itemList"),
        ("status_t f(const handle **out);", "f.out"),
        ("status_t fSetBox(box *b);", "fSetBox.b"),
        ("struct list { box *items; };", "list.items"),
        ("#define MAX(a, b) a", "MAX"),
        ("extern int counter;", "counter"),
    ],
)
def test_a_risky_declaration_fails_with_an_override_to_paste(project, declaration, name):
    with pytest.raises(GeneratorError, match="neither bound nor excluded") as error:
        project.analyse(TYPES + declaration)
    assert f'match = ["{name}"]' in str(error.value)


def test_an_override_settles_a_parameter(project):
    rule = '[[param]]\nmatch = ["*.nodes"]\nrole = "list"\ncount = ["absent", "numNodes"]\nreason = "Why."'
    nodes, _ = project.analyse(f"{TYPES} status_t f(handle *nodes, size_t numNodes);", rule).calls[0].params
    assert (nodes.role, nodes.count, nodes.flags) == (Role.IN_LIST, 2, Flag.TAKEN)


def test_an_exclusion_is_recorded_with_its_reason(project):
    module = project.analyse("status_t f(char *text); status_t g(void);", '[[exclude]]\nmatch = ["f"]\nreason = "Old."')
    assert [call.name for call in module.calls] == ["g"]
    assert module.exclusions == {"f": "Old."}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('role = "lst"\nreason = "r"', "Did you mean `list`"),
        ('rol = "list"\nreason = "r"', "Did you mean `role`"),
        ('role = "list"', "`reason` is missing"),
        ('role = "list"\ncount = "n"\nreason = "r"', "Write a list"),
        ('role = "list"\ncount = ["m"]\nreason = "r"', "Use one of: items, n"),
        ('role = "out-list"\nreason = "r"', "gives no length"),
        ('role = "buffer"\nsizer = "{}Size"\nreason = "r"', "names the sizer fSize"),
    ],
)
def test_a_mistaken_override_is_named(project, keys, message):
    with pytest.raises(GeneratorError, match=message):
        project.analyse("status_t f(int *items, int n);", f'[[param]]\nmatch = ["f.items"]\n{keys}')


def test_typedefs_of_a_struct_derive_from_it(project):
    classes = project.analyse("typedef struct p_st { int x; } p_v1; typedef p_v1 p;").classes
    assert (classes["p"].base.name, classes["p"].family.name) == ("p_v1", "p_st")


def test_a_result_that_is_no_status_becomes_an_output(project):
    (call,) = project.analyse("const char *name(status_t from);").calls
    assert [param.name for param in call.taken] == ["from_"]
    assert [param.shape.kind for param in call.returned] == [Kind.STRING]
