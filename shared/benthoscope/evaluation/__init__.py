"""Measuring models and reviewers."""
