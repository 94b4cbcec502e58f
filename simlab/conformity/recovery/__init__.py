"""The paper's second application: find regression effects, and score their estimates."""

from simlab.conformity.recovery.isr import parse_term

__all__ = ["parse_term"]
