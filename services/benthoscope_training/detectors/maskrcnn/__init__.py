"""Mask R-CNN (He et al. 2017), and its region proposal network as a detector of its own."""
