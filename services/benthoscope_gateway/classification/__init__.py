"""Training and applying classifiers, their suggestions, and splitting a label."""
