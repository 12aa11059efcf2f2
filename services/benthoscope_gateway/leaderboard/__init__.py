"""Test sets, and the scores of models on them."""
