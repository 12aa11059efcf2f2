"""Shapes, matching and tiles, in pixels of the image as stored: origin top left, y down."""
