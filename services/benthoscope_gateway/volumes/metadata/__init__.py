"""The times, positions and orientations of a volume's images."""
