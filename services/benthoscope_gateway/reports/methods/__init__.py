"""The methods of a report, in prose, for its page and its Darwin Core archive.

They say only what the records show. Each module here writes the sentences of one topic.
"""

from benthoscope_gateway.reports.methods.prose import methods

__all__ = ["methods"]
