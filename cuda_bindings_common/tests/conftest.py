import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "support"))

from bindings_support.fixtures import *  # noqa: F403
