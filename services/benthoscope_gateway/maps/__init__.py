"""The map of some volumes: where their images lie, and the figures that colour them."""
