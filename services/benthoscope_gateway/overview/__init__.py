"""What the first page and the overview of images show of a volume."""
