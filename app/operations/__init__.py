"""What each metric route does, free of HTTP: a schema, a preparation and an analysis."""
