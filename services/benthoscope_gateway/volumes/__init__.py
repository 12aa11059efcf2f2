"""Volumes, their images and their zones."""
