"""The methods of a report, in prose, for its page and its Darwin Core archive."""

from benthoscope_gateway.reports.methods.prose import methods

__all__ = ["methods"]
