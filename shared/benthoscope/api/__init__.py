"""The REST API: the shapes of its messages, and a typed client."""
