"""The kernel decorator, and every kernel that kernels in other files call.

numba's cache does not notice a change to a callee in another file, so the cache folder is named
after the contents of this package. Keep such callees here.
"""
