"""Runs a probe on each package, each in a process of its own."""

import functools
import importlib.metadata
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from cutesting import child, environment
from cutesting.host import local_path

SIGNATURES_VARIABLE = "PARITY_PEER_SIGNATURES"


class Observed(NamedTuple):
    peer: dict[str, Any]
    ours: dict[str, Any]


def peer_site() -> Path:
    site = local_path(environment.required("CUDEV_PEER_BINDINGS"))
    if site.resolve() == environment.site().resolve():
        raise RuntimeError(f"CUDEV_PEER_BINDINGS names the build under test, {site}.")
    return site


@functools.cache
def peer_release() -> str:
    (found,) = importlib.metadata.distributions(name="cuda-bindings", path=[str(peer_site())])
    return found.version


@functools.cache
def observe(probe: str, subject: str, *, with_signatures: bool = False) -> Observed:
    """`with_signatures` tells both sides the peer's parameters, so that both build the same arguments."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        signatures = Path(scratch, "signatures.json")
        if with_signatures:
            signatures.write_text(json.dumps(_run(peer_site(), "signatures", subject, signatures)))
        sites = (peer_site(), environment.site())
        return Observed(*pool.map(lambda site: _run(site, probe, subject, signatures), sites))


def _run(site: Path, probe: str, subject: str, signatures: Path) -> dict[str, Any]:
    # `cuda` is a namespace package, so the peer's process must not see our build at all.
    env = {
        "PYTHONPATH": child.search_path(site, *environment.python_path_without_build()),
        SIGNATURES_VARIABLE: str(signatures),
        # The peer's runtime cannot be given a stand-in, and made-up handles must never reach a real GPU.
        "CUDA_VISIBLE_DEVICES": "",
    }
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report")
        code = "import sys; from parity.observe import main; main(*sys.argv[1:])"
        child.run(code, site, probe, subject, report, env=env)
        return json.loads(report.read_text())
