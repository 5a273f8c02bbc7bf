"""What routes have in common: reading bodies, access, errors, logs and the OpenAPI document."""
