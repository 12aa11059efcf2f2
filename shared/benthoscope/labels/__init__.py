"""Label trees, their levels, and their files."""
