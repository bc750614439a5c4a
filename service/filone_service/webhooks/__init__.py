"""Signed POSTs when jobs end, as Standard Webhooks specifies."""
