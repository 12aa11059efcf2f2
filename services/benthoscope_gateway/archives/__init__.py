"""A whole project as one file."""
