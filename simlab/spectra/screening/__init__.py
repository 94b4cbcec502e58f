"""Finding wrong reference values and odd spectra."""
