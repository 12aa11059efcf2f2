"""Percent cover from sample points."""
