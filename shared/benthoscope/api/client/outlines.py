"""Outlining animals."""

from benthoscope.api.client.transport import Transport


class OutlinesClient(Transport):
    """The methods for outlines."""
