"""The report as a page: its figures, its pictures and its templates."""
