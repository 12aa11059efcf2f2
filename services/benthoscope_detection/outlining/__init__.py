"""Outlining animals with the segmenter. Only `served.py` knows of servers and stores."""
