"""Long work: running it, sharing it among replicas, and cancelling it."""
