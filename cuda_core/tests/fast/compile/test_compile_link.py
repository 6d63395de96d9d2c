"""Linking on the real nvJitLink."""

import functools

import pytest
from cuda.bindings import nvjitlink
from cuda.core import Linker, LinkerOptions, ObjectCode, Program

from cutesting import child
from cutesting.simulator import processes

ELF = b"\x7fELF"
CALLER = 'extern __device__ int answer(); extern "C" __global__ void ask(int *x) { *x = answer() + 1; }'
CALLEE = '__device__ int answer() { return 41; } extern "C" __global__ void spare() {}'


@functools.cache
def compiled(source, target):
    return Program(source, "c++", {"arch": "sm_80", "relocatable_device_code": True}).compile(target)


def linker(*codes, **options):
    return Linker(*codes, options=LinkerOptions(arch="sm_80", **options))


def lto_ptx(**options):
    codes = compiled(CALLER, "ltoir"), compiled(CALLEE, "ltoir")
    return linker(*codes, link_time_optimization=True, ptx=True, **options).link("ptx").code


@pytest.mark.parametrize(
    ("first", "second"), [("ptx", "ptx"), ("cubin", "cubin"), ("ptx", "cubin"), ("ltoir", "ltoir")]
)
def test_two_units_link(first, second):
    codes = compiled(CALLER, first), compiled(CALLEE, second)
    linked = linker(*codes, name="both", link_time_optimization=first == "ltoir").link("cubin")
    assert (linked.name, linked.code_type, linked.code[:4]) == ("both", "cubin", ELF)
    assert b"ask" in linked.code and b"spare" in linked.code


def test_lto_inlines_across_units():
    assert b", 42;" in lto_ptx()


@pytest.mark.parametrize("used", ["ask", ["ask"], ("ask",)])
def test_kernels_used_drops_the_others(used):
    assert b"spare" in lto_ptx() and b"spare" not in lto_ptx(kernels_used=used)


def test_inputs_may_be_files(tmp_path):
    path = tmp_path / "the callee.cubin"
    path.write_bytes(compiled(CALLEE, "cubin").code)
    assert b"spare" in linker(compiled(CALLER, "cubin"), ObjectCode.from_cubin(str(path))).link("cubin").code
    with pytest.raises(FileNotFoundError):
        linker(ObjectCode.from_cubin(tmp_path / "absent"))


@pytest.mark.skipif(nvjitlink.version() < (12, 9), reason="this nvJitLink prints the cause and does not log it")
def test_an_undefined_symbol_raises_with_the_log():
    failing = linker(compiled(CALLER, "cubin"))
    for _ in range(2):
        with pytest.raises(nvjitlink.nvJitLinkError, match=r"Undefined reference to '_Z6answerv'"):
            failing.link("cubin")
    assert "_Z6answerv" in failing.get_error_log()


def test_the_log_of_a_link_outlasts_closing():
    link = linker(compiled(CALLEE, "ptx"), verbose=True)
    assert link.handle and Linker.which_backend() == "nvJitLink"
    assert link.link("cubin").code == link.link("cubin").code
    link.close()
    link.close()
    assert link.get_info_log() and not link.handle
    with pytest.raises(RuntimeError, match="closed"):
        link.link("cubin")


def test_nvjitlink_takes_the_flag_of_every_option():
    options = LinkerOptions(
        arch="sm_80",
        max_register_count=32,
        time=True,
        verbose=True,
        link_time_optimization=True,
        ptx=True,
        optimization_level=0,
        debug=True,
        lineinfo=True,
        ftz=True,
        prec_div=False,
        prec_sqrt=False,
        fma=True,
        kernels_used="a",
        variables_used="b",
        optimize_unused_variables=True,
        ptxas_options="-v",
        split_compile=1,
        split_compile_extended=1,
        no_cache=True,
    )
    # Not the name, nor the two that have tests of their own.
    assert len(options.as_bytes()) == len(vars(options)) - 3
    assert Linker(compiled(CALLEE, "ltoir"), options=options).handle
    assert LinkerOptions(arch="sm_80", time=False, ftz=False).as_bytes() == [b"-arch=sm_80", b"-ftz=false"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linker(), ValueError, "At least one"),
        (lambda: linker(b"bytes"), TypeError, "ObjectCode"),
        (lambda: linker(ObjectCode.from_cubin(b"")), ValueError, "empty"),
        (lambda: linker(compiled(CALLEE, "ptx")).link("fatbin"), ValueError, "Unsupported target"),
        (lambda: linker(compiled(CALLEE, "ptx")).link("ptx"), ValueError, "link_time_optimization"),
        (lambda: linker(compiled(CALLEE, "ltoir")).link("cubin"), nvjitlink.nvJitLinkError, "LTO"),
        (lambda: Linker(compiled(CALLEE, "ptx"), options={"arch": "none"}), nvjitlink.nvJitLinkError, "ERROR"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_linker_may_pass_between_threads():
    """Left to itself, nvJitLink crashes in the second round."""
    code = """
        import atexit
        from concurrent.futures import ThreadPoolExecutor
        from cuda.core import Linker, ObjectCode
        ptx = ObjectCode.from_ptx(b".version 8.0\\n.target sm_80\\n.address_size 64\\n.visible .entry e() { ret; }")
        def new():
            return Linker(ptx, options={"arch": "sm_80", "no_cache": True})
        with ThreadPoolExecutor(1) as other:
            for _ in range(3):
                other.submit(new().close).result()
                assert other.submit(new().link, "cubin").result().code == other.submit(new).result().link("cubin").code
        atexit.register(lambda: print(new().link("cubin").code[1:4].decode()))
    """
    assert child.run(code) == "ELF"


def test_nvjitlink_reaches_the_driver_without_the_gil(simulator):
    code = """
        from cuda.core import Linker, ObjectCode
        from cutesting.simulator import controls
        (simulator := controls.load()).reset()
        ptx = ObjectCode.from_ptx(b".version 8.0\\n.target sm_80\\n.address_size 64\\n.visible .entry e() { ret; }")
        Linker(ptx, options={"arch": "sm_80"}).link("cubin")
        print(sorted(simulator.calls_with_gil()))
    """
    assert child.run(code, env=processes.variables(simulator)) == "[]"
