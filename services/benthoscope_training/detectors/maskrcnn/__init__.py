"""Mask R-CNN (He et al. 2017), cut down to run on a CPU. It is the default detector."""
