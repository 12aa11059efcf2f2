"""Annotation files. Parsers take text, writers yield it; `files` does the reading."""
