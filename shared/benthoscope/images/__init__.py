"""Decoding, resampling and cutting images."""
