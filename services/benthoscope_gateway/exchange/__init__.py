"""Importing and exporting other tools' files."""
