"""The REST API, the database and the durable workflows that drive the other services."""
