"""Requests to other servers, with retries and checks of their addresses."""
