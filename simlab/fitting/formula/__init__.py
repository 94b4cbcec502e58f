"""From the text of a formula, or a Python function, to a model with derivatives."""
