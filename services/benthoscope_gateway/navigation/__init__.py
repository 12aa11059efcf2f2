"""Navigation logs, and counts along the path."""
