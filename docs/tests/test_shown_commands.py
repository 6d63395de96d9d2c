"""What the README, the getting-started page and the guides tell a newcomer to type, on the real toolkits."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cudev.project.repository import Repository

ROOT = Path(__file__).resolve().parents[2]
LINES = Repository(ROOT).registry.lines
COMMAND = re.compile(r"(?m)^(?:[^\n]*<<'EOF'\n(?s:.*?)^EOF$|[^#\s](?:\\\n|[^\n])*)")
# These would run this very suite, or install pixi. `docs` has a test of its own.
NOT_RUN = re.compile(r"pixi run (cudev )?(test|smoke|verify|docs)|curl .*pixi")
# What the output must hold, for the commands that could exit 0 without having done their job.
EXPECTED = {
    "gdb": r"PyInit_nvrtc \(\) at .*\.[ch]:\d+",
    "nvrtcGetPTXSize": r"[1-9]\d* bytes of PTX",
    "device.name": "Launched on .",
}
# The same for each guide, in the order of its commands.
GUIDES = {
    "add": r"libraries.toml.*\b[1-9]\d* passed",
    "add-to-core": r"--use_fast_math.*\b[1-9]\d* passed",
    "adopt": r"\A(?!.*kernels13).*reuse kernels-13.*kernels12",
    "github": r"CTK.*\b[1-9]\d* GPU rows did not run",
    "mend-a-binding": r"cuDeviceGetName\(.*char \*name.*\b[1-9]\d* passed",
    "moving": r"/.pixi/cudev/live/.*/cuda/bindings/__init__.py\nUnlinked",
    "read-an-abi-report": r"CUdevSmResource_st: its size went from 4 to 16.*struct-layout-changed: breaking",
    "release": "v13.2.1 may be released",
    "where-a-test-goes": r"core-simulated.*\b[1-9]\d* passed",
}
COMMITTER = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}


def blocks(page):
    return re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8-sig"))


def shown(page):
    return [command for block in blocks(page) for command in COMMAND.findall(block) if not NOT_RUN.match(command)]


def run(*command, cwd=ROOT, **variables):
    """As from a newcomer's terminal, and not from inside this suite's environment."""
    inherited = ("PIXI_PROJECT", "PIXI_ENVIRONMENT", "PIXI_IN_SHELL", "PYTHONPATH", "CONDA_", "INIT_CWD")
    env = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    env |= {"SHELL": "sh", **variables}
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize(
    "command", dict.fromkeys(shown("docs/getting-started.md") + shown("README.md")), ids=lambda text: text[:50]
)
def test_a_shown_command_works(command):
    output = run("bash", "-euc", command)
    for word, expected in EXPECTED.items():
        assert word not in command or re.search(expected, output), output


@pytest.mark.parametrize("guide", sorted(page.stem for page in ROOT.glob("docs/guides/*.md")))
def test_a_guide_can_be_followed(guide, tmp_path):
    """Its `sh` blocks are one script. Those marked `console` change the checkout, or need GitHub or many minutes."""
    script = "".join(blocks(f"docs/guides/{guide}.md"))
    output = run("bash", "-euc", script, TMPDIR=str(tmp_path), **COMMITTER)
    assert re.search(GUIDES[guide], output, re.DOTALL), output


def test_the_site_builds_and_its_reference_has_functions_before_constants():
    assert "index.html" in run("pixi", "run", "docs")
    reference = ROOT / "build/docs/site/reference"
    page = (reference / "bindings/cuda.bindings.driver.html").read_text(encoding="utf-8")
    assert page.index("cuMemAlloc(bytesize") < page.index("CU_IPC_HANDLE_SIZE: int = 64")
    older = (reference / f"cu{LINES[0].major}/index.html").read_text(encoding="utf-8")
    assert '<li><a href="reference/bindings/cuda.bindings.driver.html">cuda.bindings.driver</a>' in older


def test_coverage_is_reported_for_the_sources_and_not_for_their_staged_copies():
    arguments = ["--cuda", str(LINES[-1].major), "--suite", "bindings", "--coverage", "--json", "--", "-k", "nvrtc"]
    coverage = json.loads(run("pixi", "run", "cudev", "test", *arguments))["coverage"]
    assert 0 < coverage["percent"] < 100
    report = Path(coverage["xml"]).read_text()
    assert "cuda_bindings_common/src/cuda/bindings/_loader.py" in report and "/site/" not in report


def test_an_installed_cudev_tests_a_clone_whose_path_has_a_space_and_an_accent(tmp_path):
    clone, scripts = tmp_path / "café au lait", tmp_path / "venv/bin"
    run("git", "clone", "--quiet", str(ROOT), str(clone))
    run(sys.executable, "-m", "venv", str(scripts.parent))
    run(scripts / "pip", "wheel", "--no-deps", str(ROOT / "tools/cudev"), cwd=tmp_path)
    for source in (f"git+{ROOT.as_uri()}#subdirectory=tools/cudev", *tmp_path.glob("cudev-*.whl")):
        run(scripts / "pip", "uninstall", "--yes", "cudev")
        run(scripts / "pip", "install", source)
        # Help imports every command.
        assert "backport" in run(scripts / "cudev", "--help", cwd=tmp_path)
    arguments = ["--cuda", str(LINES[0].major), "--suite", "bindings", "--json", "--", "-k", "nvrtc"]
    (suite,) = json.loads(run(scripts / "cudev", "-C", str(clone), "test", *arguments, cwd=tmp_path))["suites"]
    assert suite["passed"] > 0
