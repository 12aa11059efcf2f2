"""Stage III, second half: search images with an exported detector."""
