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
def kernel_folder(package: str) -> Path:
    """Named after all the code that the package's kernels may call: their own, and `compiled`.

    numba itself would not notice a change to a callee in another file.
    """
    files = (path for name in ("compiled", package) for path in _files(_SOURCES / name))
    return _root() / f"{package}-{_digest(path.read_text('utf-8') for path in files)}"


@cache
def compiled_marker() -> Path:
    """Exists once everything is compiled. Named after all that numba keys its own cache by."""
    stamps = [f"{path} {path.stat().st_mtime}" for path in _files(_SOURCES)]
    toolchain = [sys.version, version("numba"), llvm.get_host_cpu_features().flatten()]
    return _root() / f"ready-{_digest([*stamps, *toolchain])}"


def _root() -> Path:
    return Settings().cache_dir / "kernels"


def _files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.py"))


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
