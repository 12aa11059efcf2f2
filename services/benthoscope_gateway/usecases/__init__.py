"""What the gateway does, apart from how it is asked."""
