"""The commands with which a deployment starts its services and migrates its database."""
