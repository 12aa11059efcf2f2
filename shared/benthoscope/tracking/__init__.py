"""Linking the sightings of one animal across frames. Start reading at `linking.py`."""
