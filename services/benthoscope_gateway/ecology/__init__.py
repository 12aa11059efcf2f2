"""Counts, densities and audits."""
