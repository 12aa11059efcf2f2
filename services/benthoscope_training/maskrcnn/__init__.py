"""Mask R-CNN (He et al. 2017), sized to learn in minutes on a CPU."""
