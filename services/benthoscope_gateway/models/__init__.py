"""Stored detectors and classifiers."""
