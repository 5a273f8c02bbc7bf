"""From the bytes of a request to its fields, with columns as arrays."""
