"""The report's tables, as a zip of CSV files."""
