"""Classifiers: a pretrained embedder, and a linear head on its embeddings."""
