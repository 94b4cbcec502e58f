"""The result folder: writing, redrawing and verifying it."""
