"""Cover surveys and their sample points: placing them, handing them out, and answers."""
