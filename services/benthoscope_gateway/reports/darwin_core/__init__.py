"""A survey as a Darwin Core archive."""
