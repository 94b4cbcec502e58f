"""Text that fits its place: measuring, tick labels and point labels."""
