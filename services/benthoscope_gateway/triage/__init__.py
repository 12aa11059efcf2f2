"""Review that is shared among people, models and outside programs."""
