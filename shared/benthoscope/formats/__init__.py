"""Annotation and metadata files. Each format has its module, and `files` tells them apart."""
