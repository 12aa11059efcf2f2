"""The detectors: Mask R-CNN, and RetinaNet."""
