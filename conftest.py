"""What every suite shares, and the way into the build for a pytest that cudev did not start, such as an editor's."""

import gc
import os
import sys

# OpenBLAS starts a thread for each core when numpy is imported, and each spins. No test multiplies matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# What collecting creates lives until the end, so no search for garbage need ever look at it.
gc.disable()

if "cudev_pytest" not in sys.modules and "CUDEV_SITE" not in os.environ:
    from cutesting import bare_pytest

    bare_pytest.enter_build()


def pytest_collection_finish():
    gc.freeze()
    gc.enable()
