"""Where compiled kernels are kept, and how to know that they all are."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

import llvmlite.binding as llvm

from filone.settings import Settings

_SOURCES = Path(__file__).parent
_IMPORT = re.compile(r"^from (filone\.mining\.[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def kernel_folder(module: str) -> Path:
    """Named after all the code that the module's kernels may call: its own, and what it imports.

    numba itself would not notice a change to a callee in another file.
    """
    reached, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in reached and _code(name):
            reached.add(name)
            pending += _imports(name)
    return _root() / f"{module}-{_digest(_code(name) for name in sorted(reached))}"


@cache
def compiled_marker() -> Path:
    """Exists once everything is compiled. Named after all that numba keys its own cache by."""
    code = [path.read_text("utf-8") for path in sorted(_SOURCES.rglob("*.py"))]
    toolchain = [sys.version, version("numba"), llvm.get_host_cpu_features().flatten()]
    return _root() / f"ready-{_digest([*code, *toolchain])}"


@cache
def _code(module: str) -> str:
    """Empty for a name that is no module."""
    path = _SOURCES.joinpath(*module.split(".")[2:]).with_suffix(".py")
    return path.read_text("utf-8") if path.is_file() else ""


def _imports(module: str) -> Iterator[str]:
    """Those from the packages of algorithms; the modules beside this one hold no kernels."""
    for parent, names in _IMPORT.findall(_code(module)):
        if parent.count(".") > 2:
            yield parent
        yield from (f"{parent}.{name}" for name in re.findall(r"\w+", names))


def _root() -> Path:
    return Settings().cache_dir / "kernels"


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
