import pytest

from cubindgen.errors import GeneratorError
from cubindgen.generate import generate
from cubindgen.plan.model import Flag, Kind, Role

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
    (param,) = project.plan(f"{TYPES} status_t f({declaration});").calls[0].params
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
        project.plan(TYPES + declaration)
    assert f'match = ["{name}"]' in str(error.value)


def test_an_override_settles_a_parameter(project):
    rule = '[[param]]\nmatch = ["*.nodes"]\nrole = "list"\ncount = ["absent", "numNodes"]\nreason = "Why."'
    nodes, _ = project.plan(f"{TYPES} status_t f(handle *nodes, size_t numNodes);", rule).calls[0].params
    assert (nodes.role, nodes.count, nodes.flags) == (Role.IN_LIST, 2, Flag.TAKEN)


def test_an_exclusion_is_recorded_with_its_reason(project):
    module = project.plan("status_t f(char *text); status_t g(void);", '[[exclude]]\nmatch = ["f"]\nreason = "Old."')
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
        ('role = "out-chars"\nreason = "r"', "Did you mean `out-text`"),
        ('struct = "box"\nreason = "r"', "Did you mean `type`"),
        ('role = "out-list"\ncount = ["n"]\nsize = 4\nreason = "r"', "beside a count"),
    ],
)
def test_a_mistaken_override_is_named(project, keys, message):
    with pytest.raises(GeneratorError, match=message):
        project.plan("status_t f(int *items, int n);", f'[[param]]\nmatch = ["f.items"]\n{keys}')


def test_typedefs_of_a_struct_derive_from_it(project):
    classes = project.plan("typedef struct p_st { int x; } p_v1; typedef p_v1 p;").classes
    assert (classes["p"].base.name, classes["p"].family.name) == ("p_v1", "p_st")


def test_a_result_that_is_no_status_becomes_an_output(project):
    (call,) = project.plan("const char *name(status_t from);").calls
    assert [param.name for param in call.taken] == ["from_"]
    assert [param.shape.kind for param in call.returned] == [Kind.STRING]


def test_a_name_means_nothing_until_the_librarys_data_says_so(project):
    header = """
        typedef struct s *CUstream;
        struct launch { int gridDimX; int *nodes_out; int n; };
        status_t f(int gridDimX, int other);
    """
    rule = '[[member]]\nmatch = ["*.nodes_out"]\ncount = ["n"]\nreason = "r"'

    def facts():
        module = project.plan(header, rule)
        fields = [*module.classes["launch"].members, *module.calls[0].params]
        return module.classes["CUstream"].is_stream, [each.flags & ~Flag.TAKEN for each in fields]

    assert facts() == (False, [Flag.NONE] * 5)
    project.describe('stream-type = "CUstream"\ntruncated = ["*.grid*"]\nreplaced = ["*_out"]')
    assert facts() == (True, [Flag.TRUNCATED, Flag.REPLACED, Flag.NONE, Flag.TRUNCATED, Flag.NONE])


@pytest.mark.parametrize(
    ("direct", "overrides", "message"),
    [
        (False, '[[argument]]\nmatch = ["f.n"]\nreason = "r"', "Did you mean `param`"),
        (False, '[[array]]\nmatch = ["box"]\nreason = "r"', "`array` has no meaning in the tuple convention"),
        (True, '[[param]]\nmatch = ["f.n"]\nrows = "n"\nreason = "r"', "`param.rows` has no meaning in the direct"),
        (True, '[[param]]\nmatch = ["f.n"]\nrole = "out-borrowed"\nsize = 1\nreason = "r"', "cannot pass n of f"),
        (False, '[[function]]\nmatch = ["f"]\nalias = "f 2"\nreason = "r"', "the name `f 2`"),
    ],
)
def test_a_word_that_cannot_be_honoured_is_refused(project, direct, overrides, message):
    if direct:
        project.make_direct()
    with pytest.raises(GeneratorError, match=message):
        project.generate("status_t f(int *n);", overrides)


def test_only_a_rule_that_names_a_function_lets_it_keep_the_gil(project):
    rule = '[[function]]\nmatch = ["version", "size*"]\nkeeps-gil = true\nreason = "."'
    project.generate("status_t start(void);", rule)
    project.write("status_t start(void); status_t version(void); status_t size_later(void);", rule)
    rows = generate(project.toolkit, project.common, project.root)["tiny.c"].splitlines()
    assert [row.split('"')[1] for row in rows if ".keeps_gil" in row] == ["version"]
