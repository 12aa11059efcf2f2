"""Playing a volume's videos, and excluding stretches of them."""

MAX_EXCLUSIONS = 1000
