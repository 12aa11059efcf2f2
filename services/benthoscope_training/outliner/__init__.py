"""SAM 2.1, the segmenter that outlines an animal from clicks or a box.

Any change to what it computes needs a new key in `benthoscope.models.segmenter`.
"""
