"""Runs of the method: proposing, training and searching."""
