"""From a table to a method's input: traits, spectra, proximities or a standard."""
