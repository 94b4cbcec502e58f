"""Building a model from samples, and measuring its error."""
