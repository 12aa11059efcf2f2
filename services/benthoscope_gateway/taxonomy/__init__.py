"""Editing the label tree, which may change regions' consensus, and looking taxa up in WoRMS."""
