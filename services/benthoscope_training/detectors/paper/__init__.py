"""Mask R-CNN and Mask RPN, built and trained as in MAIA (Zurowietz et al. 2018)."""
