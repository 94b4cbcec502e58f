"""The bundled plot functions, one module a subject."""
