"""Running the services on this machine."""
