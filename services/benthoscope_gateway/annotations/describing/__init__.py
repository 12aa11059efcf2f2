"""The tags and notes of annotations."""
