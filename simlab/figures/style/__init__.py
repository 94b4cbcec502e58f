"""Styles and fonts."""
