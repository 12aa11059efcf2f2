"""The report's tables, as a zip of CSV files."""

from benthoscope_gateway.reports.tables.writing import write_tables as write_tables
