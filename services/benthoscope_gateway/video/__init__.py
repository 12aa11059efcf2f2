"""Playing videos, and what is drawn over them."""
