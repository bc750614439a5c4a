"""The kernel decorator, and the kernels that more than one family of algorithms calls."""
