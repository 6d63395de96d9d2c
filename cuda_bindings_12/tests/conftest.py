import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cuda_bindings_common/tests/support"))

from bindings_support.fixtures import *  # noqa: F403
