"""The commands that measure the method against a known truth."""
