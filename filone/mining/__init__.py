"""The algorithms. Nothing here knows of HTTP, Celery or Redis."""
