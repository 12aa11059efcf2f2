"""A whole project as one zip archive: its records in SQLite, its objects and its images."""
