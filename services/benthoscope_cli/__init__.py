"""The `benthoscope` command: it starts services, and is otherwise a client of the REST API."""
