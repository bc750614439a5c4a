"""Sorting inside a kernel that may not allocate."""

from filone.arrays import Ints
from filone.mining.compiled.kernel import lean_kernel


@lean_kernel
def heapsort(keys: Ints) -> None:
    size, unheaped = len(keys), len(keys) // 2
    while size > 1:
        if unheaped:
            unheaped -= 1
            key = keys[unheaped]
        else:
            size -= 1
            key, keys[size] = keys[size], keys[0]
        hole = unheaped
        while 2 * hole + 1 < size:
            left = 2 * hole + 1
            child = left + (keys[min(left + 1, size - 1)] > keys[left])
            if keys[child] <= key:
                break
            keys[hole], hole = keys[child], child
        keys[hole] = key
