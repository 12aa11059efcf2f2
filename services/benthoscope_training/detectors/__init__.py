"""The detectors, a folder each, and the training code that they share.

`training.py` is the place to start reading. It asks `registry.py` for the detector's `Recipe`,
which says how the network is built, fed and optimised. The folder `paper` is no detector of its
own: it builds and trains Mask R-CNN or Mask RPN as the MAIA paper did.
"""
