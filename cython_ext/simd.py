"""Chooses the fastest build of the SIMD kernels that this processor can run.

To choose a slower build, set the environment variable DOPKIT_SIMD to baseline or avx2.
"""

import importlib
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cython_ext import simd_baseline

VARIANTS = ("baseline", "avx2", "avx512")


def available() -> list[str]:
    """List the builds that are installed and that this processor can run.

    Returns:
        Names from VARIANTS, slowest first.
    """
    runnable = VARIANTS[: simd_baseline.VECTOR_LEVEL + 1]
    return [name for name in runnable if find_spec(f"cython_ext.simd_{name}")]


def _chosen() -> str:
    limit = os.environ.get("DOPKIT_SIMD")
    return limit if limit in available() else available()[-1]


VARIANT = _chosen()

if TYPE_CHECKING:
    loops = simd_baseline
else:
    loops = importlib.import_module(f"cython_ext.simd_{VARIANT}")
