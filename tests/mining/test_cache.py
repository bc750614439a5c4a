import subprocess
import sys

import numba

from filone.mining import cache
from filone.mining.associations.search.eclat import Search
from filone.mining.compiled.kernel import folders_of_tuples
from tests.support.service import environment

CALLER = "filone.mining.evolution.means.label_operators"


def test_a_kernels_cache_changes_with_its_callees_and_with_nothing_else(monkeypatch):
    def folder_if_changed(changed):
        monkeypatch.setattr(cache, "_code", lambda name: code(name) + "#" * (name == changed))
        return cache.kernel_folder.__wrapped__(CALLER)

    code, usual = cache._code, cache.kernel_folder(CALLER)
    for callee in ("clustering.nearest", "compiled.vectors"):  # the second is called by the first
        assert folder_if_changed(f"filone.mining.{callee}") != usual
    assert folder_if_changed("filone.mining.associations.rules") == usual


def test_a_kernel_is_also_keyed_by_the_code_of_the_tuples_that_it_takes():
    signature = [numba.typeof(1), numba.typeof((1.0, Search(1, 2)))]
    assert list(folders_of_tuples(signature)) == [cache.kernel_folder(Search.__module__).name]


def test_a_cache_opens_after_an_upgrade_has_removed_a_callers_tuple(tmp_path):
    (tmp_path / "generic.py").write_text(
        "from filone.mining.compiled.kernel import kernel\n"
        "@kernel\n"
        "def first(pair): return pair[0]\n"
    )
    for version, was_cached in (("old", 0), ("new", 0), ("new", 1)):
        module = tmp_path / f"{version}.py"
        module.write_text("import collections; Pair = collections.namedtuple('Pair', 'a b')")
        script = (
            f"from {version} import Pair; from generic import first;"
            "print(first(Pair(7, 8)), len(first.stats.cache_hits))"
        )
        settings = environment(cache_dir=tmp_path / "cache")
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=settings
        )
        assert printed.split() == [b"7", b"%d" % was_cached]
        module.unlink()
