"""Tracks of animals through the frames of a video."""
