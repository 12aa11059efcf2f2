"""Navigation logs, and the vehicle's path that they give."""
