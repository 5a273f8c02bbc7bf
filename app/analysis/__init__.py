"""The use cases: from a prepared sample and a question to a typed answer."""
