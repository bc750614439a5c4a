"""Where compiled kernels are kept, and how to know that they all are."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import llvmlite.binding as llvm

from filone.settings import Settings

_SOURCES = Path(__file__).parent


@cache
def kernel_folder() -> Path:
    callees = sorted((_SOURCES / "compiled").glob("*.py"))
    return Settings().cache_dir / "kernels" / _digest(path.read_text("utf-8") for path in callees)


@cache
def compiled_marker() -> Path:
    """Exists once everything is compiled. Named after all that numba keys its own cache by."""
    stamps = [f"{path} {path.stat().st_mtime}" for path in sorted(_SOURCES.rglob("*.py"))]
    toolchain = [sys.version, version("numba"), llvm.get_host_cpu_features().flatten()]
    return kernel_folder() / f"compiled-{_digest([*stamps, *toolchain])}"


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
