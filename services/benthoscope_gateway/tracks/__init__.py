"""Tracks: linking the sightings of one animal, and splitting and joining them by hand."""
