"""The scale, area and overlap of each image, and the lengths of animals."""
