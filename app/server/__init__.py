"""The processes that serve the application, and their connections."""
