"""What measuring finds in a volume's frames, and what people rule on it."""
