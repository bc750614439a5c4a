from filone import machine


def test_a_containers_limits_count_only_where_they_are_lower(tmp_path):
    def offered(cpu, memory):
        (tmp_path / "cpu.max").write_text(f"{cpu} 100000\n")
        (tmp_path / "memory.max").write_text(f"{memory}\n")
        return machine.cores(tmp_path), machine.memory_bytes(tmp_path)

    whole = machine.cores(tmp_path), machine.memory_bytes(tmp_path)
    assert offered("max", "max") == offered(10**9, 1 << 60) == whole
    assert offered(50_000, 1 << 28) == (1, 1 << 28)
