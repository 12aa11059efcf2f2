"""The detectors, a folder each, and the training code that they share."""
