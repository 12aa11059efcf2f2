"""Runs the containers of the Compose file or the Helm chart as plain processes, on loopback."""
