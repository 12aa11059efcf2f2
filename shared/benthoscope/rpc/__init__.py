"""gRPC plumbing shared by all services."""
