"""The machine's part in a cover survey: it describes points, learns, and labels them all."""
