"""Optimisers that work on many starts at once, and know nothing of formulas or data."""
