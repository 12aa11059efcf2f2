"""Reading a project's label tree."""
