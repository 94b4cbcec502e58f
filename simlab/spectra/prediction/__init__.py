"""A finished model: its predictions, its limits and its file."""
