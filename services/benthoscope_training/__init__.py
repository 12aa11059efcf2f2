"""Stage III, first half: train a detector on reviewed circles and export it."""
