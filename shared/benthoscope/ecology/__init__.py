"""From annotations to numbers: scale, overlap and estimates."""
