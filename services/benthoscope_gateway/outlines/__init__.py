"""Outlining animals with the segmenter."""
