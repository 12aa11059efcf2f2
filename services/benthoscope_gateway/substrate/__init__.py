"""Substrate maps, and the densities of animals on each substrate."""
