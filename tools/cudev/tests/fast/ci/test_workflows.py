"""The workflows stay in step with the CLI, the pixi tasks and the jobs that `cudev matrix` makes."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer
import yaml
from typer.testing import CliRunner

from cudev.ci.jobs import Filter, make_jobs
from cudev.ci.matrix_file import load_matrix
from cudev.ci.plan import for_everything
from cudev.cli import make_app
from cudev.project.repository import Repository

REPOSITORY = Repository.find(Path(__file__).parent)
CLI = typer.main.get_command(make_app())
TASKS = tomllib.loads((REPOSITORY.root / "pixi.toml").read_text(encoding="utf-8-sig"))["tasks"]
WORKFLOWS = {path.name: yaml.safe_load(path.read_text()) for path in (REPOSITORY.root / ".github/workflows").iterdir()}


def calls(script):
    """The arguments of each `pixi run` in a shell script, with a task spelt out."""
    for text in re.findall(r"pixi run ([^|&;>\n]+)", script.replace("\\\n", " ")):
        words = shlex.split(re.sub(r"\$\{\w+:\+([^}]*)\}", r"\1", text))
        yield shlex.split(TASKS[words[0]]["cmd"]) + words[1:] if words[0] in TASKS else words


def parse(command, words):
    """Parse without converting, since the values are still shell variables. Returns the variables that it reads."""
    context = command.context_class(command, **command.context_settings | {"ignore_unknown_options": False})
    values, rest, _ = command.make_parser(context).parse_args(words)
    if hasattr(command, "commands"):
        return parse(command.commands[rest[0]], rest[1:])
    assert not rest
    assert all(values.get(each.name) or each.envvar for each in command.params if each.required)
    return {each.envvar for each in command.params}


@pytest.mark.parametrize("name", sorted(WORKFLOWS))
def test_commands_flags_and_variables_exist(name):
    workflow, checked = WORKFLOWS[name], 0
    for job in workflow["jobs"].values():
        for step in job["steps"]:
            script, env = step.get("run", ""), {**workflow.get("env", {}), **job.get("env", {}), **step.get("env", {})}
            assert "${{" not in script, "pass it through env:, so that it stays text"
            for program, *words in calls(script):
                assert program == "cudev"
                assert {variable for variable in env if variable.startswith("CUDEV_")} <= parse(CLI, words)
                assert {*re.findall(r"\$\{?(?!GITHUB_|RUNNER_)([A-Z_]+)", " ".join(words))} <= env.keys()
                checked += 1
    assert checked


@pytest.mark.parametrize("text", ["pixi run cudev plna", "pixi run smoke --bsae x", "pixi run cudev artifacts make"])
def test_a_command_that_is_out_of_step_is_noticed(text):
    with pytest.raises(Exception, match=r"plna|bsae|assert"):
        parse(CLI, next(calls(text))[1:])


@pytest.mark.parametrize(("name", "rows"), [("ci.yml", "pull-request"), ("nightly.yml", "nightly")])
def test_each_job_reads_only_what_the_matrix_gives_it(name, rows):
    registry = REPOSITORY.registry
    made = make_jobs(registry, load_matrix(REPOSITORY), for_everything(registry, ""), rows, Filter(registry.all_lines))
    jobs = WORKFLOWS[name]["jobs"]
    for key in jobs.keys() & made.keys():
        text = str(jobs[key])
        assert set(re.findall(r"outputs\.jobs\)\.(\w+)", text)) == {key}
        assert set(re.findall(r"matrix\.(\w+)", text)) <= made[key][0].keys()
    if "gate" in jobs:
        assert set(jobs["gate"]["needs"]) == jobs.keys() - {"gate"} == {"plan", *filter(made.get, made)}
        assert jobs["gate"]["if"] == "always()"


def test_no_workflow_names_a_major_or_takes_default_permissions():
    majors = "|".join(str(line.major) for line in REPOSITORY.registry.lines)
    for workflow in WORKFLOWS.values():
        assert "write" not in str(workflow["permissions"])
        assert not re.search(rf"(?<![\w.])(cu|v)?({majors})\b", str(workflow["jobs"]))


def test_no_job_solves_waits_for_an_absent_runner_or_caches_an_environment():
    setup = yaml.safe_load((REPOSITORY.root / ".github/actions/setup/action.yml").read_text())["runs"]["steps"]
    assert "restore-lock" in next(step["run"] for step in setup if "run" in step)
    assert ".pixi" not in str(setup)
    for workflow in WORKFLOWS.values():
        for job in workflow["jobs"].values():
            steps = [step.get("uses") or step["run"] for step in job["steps"]]
            assert not any("pixi run" in step for step in steps[: steps.index("./.github/actions/setup")])
            assert all("--no-gpu" in step for step in steps if " matrix " in step)
    # YAML reads the key `on` as true.
    assert "merge_group" in WORKFLOWS["ci.yml"][True]


def test_a_nightly_without_gpus_says_what_did_not_run(tmp_path):
    env = {"GITHUB_STEP_SUMMARY": str(summary := tmp_path / "summary.md")}
    result = CliRunner().invoke(
        make_app(), ["-C", str(REPOSITORY.root), "matrix", "--nightly", "--no-gpu", "--json"], env=env
    )
    made = json.loads(result.stdout)
    assert made["jobs"]["tests"] and not made["jobs"]["sanitizer"] and "gpu-" not in str(made["jobs"]["tests"])
    assert made["gpu_rows_not_run"][0] in summary.read_text() and "did not run" in summary.read_text()
