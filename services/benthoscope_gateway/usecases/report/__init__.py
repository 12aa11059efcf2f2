"""A volume's results for people outside: a page, tables, and a Darwin Core archive."""
