"""Tables read chunk by chunk: filtered, sorted, paged and exported without being held whole."""
