"""A build equals a clean one, whatever happened to its inputs and outputs. The toy stages files as our packages do."""

import os
import random
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cudev.base import process
from cudev.base.errors import FailedError
from cudev.build import builder, freshness
from cudev.build.configuration import Configuration
from cudev.project.repository import Repository
from cudev.workspace.environments import Workspace

CMAKE = """\
cmake_minimum_required(VERSION 3.26)
project(toy NONE)
set(GREETING hello CACHE STRING "")
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/src src/*.py)
foreach(name ${names})
  add_custom_command(OUTPUT ${name}.o DEPFILE ${name}.d DEPENDS src/${name} compile.sh VERBATIM
                     COMMAND sh ${CMAKE_SOURCE_DIR}/compile.sh ${CMAKE_SOURCE_DIR} ${name} "${GREETING}$ENV{CFLAGS}")
  add_custom_command(OUTPUT ${STAGE_DIR}/${name} DEPENDS ${CMAKE_BINARY_DIR}/${name}.o VERBATIM
                     COMMAND cp ${name}.o ${STAGE_DIR}/${name})
  list(APPEND staged ${STAGE_DIR}/${name})
endforeach()
add_custom_target(toy ALL DEPENDS ${staged})
file(CONFIGURE OUTPUT ${STAGE_DIR}/toy-${PACKAGE_VERSION}.dist-info/METADATA CONTENT "Name: toy\\n")
"""
# Only the dependency file names header.h. A script called `meanwhile` runs once, when half of an output is written.
COMPILER = """\
mkdir -p generated && echo whole > generated/report
cat "$1/src/$2" > "$2.o"
if mv "$1/meanwhile" "$1/running" 2> /dev/null; then (cd "$1" && sh running); fi
cat "$1/header.h" >> "$2.o" && echo "# $3" >> "$2.o" && echo "$2.o: $1/header.h" > "$2.d"
"""
MODULES = ("widget.py", "parts/__init__.py", "parts/deep/gear.py", "spare.py")


class Project:
    def __init__(self, toy):
        self.toy = toy
        toy.write("toy/CMakeLists.txt", CMAKE)
        toy.write("toy/compile.sh", COMPILER)
        toy.write("toy/header.h", "# header 0\n")
        for name in MODULES[:3]:
            toy.write(f"toy/src/{name}", "VALUE = 0\n")
        repository = Repository(toy.root)
        self.packages = repository.registry.packages
        self.configuration = Configuration.prepare(Workspace(repository), repository.registry.lines[0])
        self.source, self.site = toy.root / "toy", self.configuration.site
        self.work = self.configuration.directory / "toy"
        self.build()

    def build(self):
        return builder.build(self.configuration, self.packages)[0]

    def why_stale(self):
        return freshness.why_stale(self.configuration, self.packages[0])

    def require_as_clean(self, story=""):
        clean = replace(self.configuration, directory=self.configuration.directory.with_name("clean"))
        shutil.rmtree(clean.directory, ignore_errors=True)
        builder.build(clean, self.packages)
        self.build()
        assert listing(self.site) == listing(clean.site), story
        assert (self.why_stale(), self.build().steps) == ("", 0), story

    def kill_a_build(self):
        self.toy.write("toy/meanwhile", "echo > held; while [ -e held ]; do sleep 0.01; done; kill -9 $PPID\n")
        child = self.toy.start("build", "--cuda", "20")
        while not (self.source / "held").exists() and child.poll() is None:
            time.sleep(0.01)
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGKILL)
        for name in ("held", "meanwhile"):
            (self.source / name).unlink(missing_ok=True)
        child.communicate()


@pytest.fixture
def project(toy):
    return Project(toy)


def listing(site):
    return {path.relative_to(site): path.is_file() and path.read_bytes() for path in site.rglob("*")}


def overwrite_keeping_time(path, data):
    status = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_each_kind_of_change_is_seen_and_mended(project):
    source, site, work = project.source, project.site, project.work

    def restore_a_backup():
        subprocess.run(["sed", "-i.bak", "s/0/1/", source / "header.h"], check=True)
        project.build()
        (source / "header.h.bak").replace(source / "header.h")

    def change_a_default_in_the_future():
        project.toy.replace("toy/CMakeLists.txt", "hello", "howdy")
        os.utime(source / "CMakeLists.txt", (time.time() + 10**6,) * 2)

    def delete_a_subpackage():
        (site / "parts/deep/__pycache__").mkdir()
        (site / "parts/deep/__pycache__/gear.cpython-312.pyc").touch()
        shutil.rmtree(source / "src/parts/deep")

    def delete_a_module_and_fail_to_configure():
        (source / "src/parts/__init__.py").unlink()
        project.toy.replace("toy/CMakeLists.txt", "add_custom_target", "oops")
        with pytest.raises(FailedError, match="oops"):
            project.build()
        project.toy.replace("toy/CMakeLists.txt", "oops", "add_custom_target")

    changes = [
        restore_a_backup,
        change_a_default_in_the_future,
        delete_a_subpackage,
        delete_a_module_and_fail_to_configure,
        lambda: overwrite_keeping_time(source / "src/widget.py", b"VALUE = 7\n"),
        lambda: overwrite_keeping_time(site / "widget.py", b""),
        lambda: shutil.rmtree(next(site.glob("*.dist-info"))),
        lambda: os.truncate(work / "build.ninja", 3000),
        lambda: (site / "left_over.py").touch(),
        lambda: (work / "cudev-record.json").write_text('{"version": 1, "outputs": [1]}'),
        lambda: os.truncate(work / "generated/report", 2),
    ]
    for number, change in enumerate(changes):
        change()
        assert project.why_stale(), number
        project.require_as_clean(number)
    assert (work / "generated/report").read_text() == "whole\n"


@pytest.mark.parametrize("meanwhile", ["echo 'VALUE = 0' > src/widget.py", "cp -p old src/widget.py"])
def test_a_source_that_is_put_back_while_it_is_read(project, meanwhile):
    shutil.copy2(project.source / "src/widget.py", project.source / "old")
    project.toy.write("toy/src/widget.py", "VALUE = 9\n")
    project.toy.write("toy/meanwhile", meanwhile)
    project.build()
    assert (project.site / "widget.py").read_text().startswith("VALUE = 0")


def test_nothing_to_do_starts_no_program_and_a_new_time_is_no_change(project, monkeypatch):
    project.toy.replace("ci/registry.toml", 'imports = ["widget"]', 'imports = ["widget"]\ntag = "v{major}.*"')
    project.toy.commit()
    repository = Repository(project.toy.root)
    configuration, packages = replace(project.configuration, repository=repository), repository.registry.packages
    (first,) = builder.build_and_import(configuration, packages)
    (project.source / "header.h").touch()
    with monkeypatch.context() as patch:
        patch.setattr(process, "_start", None)
        assert builder.build_and_import(configuration, packages) == [replace(first, steps=0)]
    assert project.source / "header.h" in freshness.inputs(configuration, packages)
    project.toy.tool("git", "tag", "v20.1.4")
    (tagged,) = builder.build(configuration, packages)
    assert (tagged.version, tagged.digest == first.digest) == ("20.1.4", False)
    project.toy.write("toy/tests/test_toy.py", "")
    assert builder.build(configuration, packages)[0].version == "20.1.5.dev0"
    assert [path.name for path in project.site.glob("*.dist-info")] == ["toy-20.1.5.dev0.dist-info"]


def test_a_variable_that_cmake_reads_does_not_stay_in_the_build(project, monkeypatch):
    project.toy.replace("toy/CMakeLists.txt", "$ENV{CFLAGS}", "$ENV{TOY_LEVEL}")
    with monkeypatch.context() as patch:
        patch.setenv("TOY_LEVEL", "9")
        project.build()
    assert "hello9" in (project.site / "widget.py").read_text()
    assert "TOY_LEVEL changed" in project.why_stale()
    project.require_as_clean()


def test_the_callers_flags_reach_its_command_and_not_the_build(project):
    project.toy.env["CFLAGS"] = "-DINTRUDER"
    project.toy.write("toy/src/spare.py", "")
    shown = project.toy.cudev("run", "--cuda", "20", "--", "sh", "-c", 'echo $CFLAGS; cat "$CUDEV_SITE/spare.py"')
    assert shown.stdout == "-DINTRUDER\n# header 0\n# hello\n"


def test_cython_translates_the_modules_whose_content_changed(tmp_path):
    real = Repository.find(Path(__file__).parent)
    environment = Workspace(real).environment(real.registry.lines[-1].environment())
    command = [environment.python, real.root / "cuda_bindings_common/cmake/cythonize.py", "all.dep"]
    for name in ("restored", "declared", "damaged", "untouched"):
        (tmp_path / f"{name}.pyx").write_text("def first_name(): pass\n")
        command += [name, f"{name}.pyx", f"{name}.c"]
    subprocess.run([*command, "--", "-3"], cwd=tmp_path, env=environment.variables(), check=True)
    untouched = (tmp_path / "untouched.c").stat()
    overwrite_keeping_time(tmp_path / "restored.pyx", b"def other_name(): pass\n")
    (tmp_path / "declared.pxd").write_text("cdef int newly_declared\n")
    overwrite_keeping_time(tmp_path / "damaged.c", b"garbage")
    subprocess.run([*command, "--", "-3"], cwd=tmp_path, env=environment.variables(), check=True)
    for name, word in (("restored", "other_name"), ("declared", "newly_declared"), ("damaged", "first_name")):
        assert word in (tmp_path / f"{name}.c").read_text()
    assert (tmp_path / "untouched.c").stat().st_ctime_ns == untouched.st_ctime_ns


def test_a_step_that_declares_neither_inputs_nor_outputs(project):
    copy = "add_custom_target(copy ALL cp ${CMAKE_SOURCE_DIR}/notes.txt ${STAGE_DIR})\n"
    project.toy.write("toy/CMakeLists.txt", CMAKE + copy)
    for text in ("one", "two"):
        project.toy.write("toy/notes.txt", text)
        project.build()
        assert (project.site / "notes.txt").read_text() == text
    project.toy.write("toy/CMakeLists.txt", CMAKE)
    project.require_as_clean()


def test_an_editable_install_is_refused():
    script = Path(__file__).parents[5] / "cuda_bindings_common/cmake/python_package.cmake"
    result = subprocess.run(["cmake", "-DSKBUILD_STATE=editable", "-P", script], capture_output=True, text=True)
    assert result.returncode and "cudev link" in " ".join(result.stderr.split())


@pytest.mark.parametrize("seed", range(int(os.environ.get("CUDEV_STALE_SEEDS", "2"))))
def test_random_edits_restores_deletions_and_kills(project, seed):
    chance, source, backups, story = random.Random(seed), project.source, [], []

    def any_source():
        return chance.choice([source / "header.h", *(source / "src" / name for name in MODULES)])

    def any_output():
        paths = sorted(path for path in project.configuration.directory.rglob("*") if path.is_file())
        return chance.choice([path for path in paths if "CMakeFiles" not in path.parts or path.suffix == ".ninja"])

    def edit(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            backups.append((path, path.read_bytes(), path.stat().st_mtime_ns))
        path.write_text(f"VALUE = {chance.randrange(10)}\n")
        os.utime(path, (time.time() + chance.choice([0, 0, -(10**6), 10**6]),) * 2)

    def restore(_):
        if backups:
            path, data, modified = backups.pop(chance.randrange(len(backups)))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            os.utime(path, ns=(modified, modified))

    def delete(path):
        if path.name != "header.h":
            path.unlink(missing_ok=True)

    def truncate(path):
        overwrite_keeping_time(path, path.read_bytes()[: path.stat().st_size // 2])

    def edit_and_build(path):
        edit(path)
        project.build()

    def edit_and_kill(path):
        edit(path)
        project.kill_a_build()

    actions = [(action, any_source) for action in (edit, edit_and_build, edit_and_kill, restore, restore, delete)]
    actions += [(delete, any_output), (truncate, any_output)]
    for _ in range(6):
        for action, subject in chance.choices(actions, k=3):
            story.append((action.__name__, path := subject()))
            action(path)
        project.require_as_clean(story)
