"""Turns a `Plot` into files: `edits` applies the config, `layout` fits it, `formats` saves it."""

from simlab.figures.render.pipeline import Rendered, draw, finished_figure, render

__all__ = ["Rendered", "draw", "finished_figure", "render"]
