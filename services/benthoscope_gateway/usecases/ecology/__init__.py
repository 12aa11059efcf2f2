"""From a volume's annotations to numbers that can be published."""
