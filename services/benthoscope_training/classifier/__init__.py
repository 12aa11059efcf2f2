"""Classifiers: a pretrained describer, and a linear head on its features."""
