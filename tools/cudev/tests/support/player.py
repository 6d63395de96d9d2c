"""Plays a workflow's jobs one after another in one checkout, with a directory in place of GitHub's artifacts."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import yaml


class Context(dict):
    """As in GitHub's expressions, a property that is absent is empty."""

    def __getattr__(self, name):
        value = self.get(name, {})
        return Context(value) if isinstance(value, dict) else value

    def __str__(self):
        return ""


def evaluate(expression, contexts, failed=False):
    python = expression.replace("&&", " and ").replace("||", " or ").replace("[0]", "[:1]")
    python = re.sub("!(?!=)", " not ", python)
    functions = {
        "fromJSON": lambda text: Context(json.loads(text)),
        "toJSON": json.dumps,
        "always": lambda: True,
        "cancelled": lambda: False,
        "failure": lambda: failed,
    }
    return eval(python.strip(), functions, {name: Context(value) for name, value in contexts.items()})


def expand(text, contexts):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], contexts)), text)


def unwrapped(text):
    return text.removeprefix("${{").removesuffix("}}")


@dataclass
class Run:
    checkout: Path
    store: Path
    number: str
    github: dict
    inputs: dict = field(default_factory=dict)
    jobs: dict = field(default_factory=dict)
    logs: dict = field(default_factory=dict)

    def play(self, name, only=None):
        workflow = yaml.safe_load((self.checkout / ".github/workflows" / name).read_text())
        for key, job in workflow["jobs"].items():
            if only is None or key in only:
                self.jobs[key] = self._job(key, job, workflow.get("env", {}))
        return {key: job["result"] for key, job in self.jobs.items()}

    def _job(self, key, job, env):
        names = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
        results = {self.jobs[name]["result"] for name in names}
        contexts = {"github": self.github, "inputs": self.inputs, "needs": {name: self.jobs[name] for name in names}}
        contexts["vars"] = {}
        condition = unwrapped(job.get("if", "True"))
        ready = results <= {"success"} or "()" in condition
        if not ready or not evaluate(condition, contexts, failed="failure" in results):
            return {"result": "skipped", "outputs": {}}
        entries = evaluate(unwrapped(job["strategy"]["matrix"]["include"]), contexts) if "strategy" in job else [{}]
        passed = []
        for entry in entries:
            contexts |= {"matrix": entry, "steps": {}}
            # Nothing but the store may carry wheels from one job to the next.
            shutil.rmtree(self.checkout / "build/artifacts", ignore_errors=True)
            title, variables = expand(job.get("name", key), contexts), env | job.get("env", {})
            passed.append(all(self._step(title, step, variables, contexts) for step in job["steps"]))
            subprocess.run(["git", "worktree", "remove", "--force", "older"], cwd=self.checkout, capture_output=True)
        outputs = {name: expand(text, contexts) for name, text in job.get("outputs", {}).items() if all(passed)}
        return {"result": "success" if all(passed) else "failure", "outputs": outputs}

    def _step(self, title, step, variables, contexts):
        if not evaluate(unwrapped(step.get("if", "True")), contexts):
            return True
        if step.get("uses", "").startswith("actions/upload-artifact@"):
            name, path = (expand(step["with"][key], contexts) for key in ("name", "path"))
            shutil.copytree(self.checkout / path, self.store / self.number / name, dirs_exist_ok=True)
        if "run" not in step:
            return True
        (output := self.store.parent / "output").write_text("")
        env = {
            name: value for name, value in os.environ.items() if not re.match("PIXI_(PROJ|ENV|IN_)|PYTHONPATH", name)
        }
        env |= {name: expand(text, contexts) for name, text in (variables | step.get("env", {})).items()}
        env |= {"CUDEV_STORE": str(self.store), "GITHUB_OUTPUT": str(output), "GITHUB_ACTIONS": "true"}
        env |= {"GITHUB_RUN_ID": self.number, "GITHUB_EVENT_NAME": self.github["event_name"]}
        done = subprocess.run(["bash", "-ec", step["run"]], cwd=self.checkout, env=env, capture_output=True, text=True)
        self.logs[title] = self.logs.get(title, "") + done.stdout + done.stderr
        print(f"=== run {self.number}, {title}: {step['run']}\n{done.stdout}{done.stderr}")
        contexts["steps"][step.get("id")] = {
            "outputs": dict(line.split("=", 1) for line in output.read_text().splitlines())
        }
        return done.returncode == 0
