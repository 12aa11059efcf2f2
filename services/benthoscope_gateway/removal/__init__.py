"""Deleting jobs, images and projects, and saying what goes with them."""
