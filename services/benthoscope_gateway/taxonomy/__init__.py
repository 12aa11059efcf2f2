"""Editing the label tree, which may change what the verdicts add up to, and WoRMS."""
