"""The MAIA paper's Mask RPN: a Mask R-CNN that is cut off after its region proposals."""
