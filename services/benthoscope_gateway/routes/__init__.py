"""HTTP routes. They validate and delegate."""
