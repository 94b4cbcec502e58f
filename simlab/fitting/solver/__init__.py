"""From a model and its rows to the least-squares solution: search, tidy, polish, diagnose."""
