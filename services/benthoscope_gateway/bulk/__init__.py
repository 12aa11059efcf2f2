"""Accepting the surest candidates of a detector unseen, after a check of a random sample."""
