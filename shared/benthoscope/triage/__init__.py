"""Collaborative triage (Bohannon 2016): who is asked what, and what the answers add up to."""
