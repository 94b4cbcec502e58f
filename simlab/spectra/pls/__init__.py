"""The PLS kernel, and cross-validation by folds and by Monte Carlo."""
