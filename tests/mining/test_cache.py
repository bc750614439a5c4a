from filone.mining import cache

CALLER = "filone.mining.evolution.means.label_operators"


def test_a_kernels_cache_changes_with_its_callees_and_with_nothing_else(monkeypatch):
    def folder_if_changed(changed):
        monkeypatch.setattr(cache, "_code", lambda name: code(name) + "#" * (name == changed))
        return cache.kernel_folder.__wrapped__(CALLER)

    code, usual = cache._code, cache.kernel_folder(CALLER)
    for callee in ("clustering.nearest", "compiled.vectors"):  # the second is called by the first
        assert folder_if_changed(f"filone.mining.{callee}") != usual
    assert folder_if_changed("filone.mining.associations.rules") == usual
