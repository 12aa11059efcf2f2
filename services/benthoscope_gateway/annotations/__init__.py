"""Regions, verdicts, and the annotations that they add up to."""
