"""Pulling from BIIGLE and SQUIDLE+, and pushing to them."""
