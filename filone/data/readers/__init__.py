"""Users' files, as they were saved, to typed Arrow batches. `ingest.ingest` is the way in."""
