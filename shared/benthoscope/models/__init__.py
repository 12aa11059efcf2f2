"""The folders of trained models, and pretrained weights."""
