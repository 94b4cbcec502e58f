"""From YAML to checked settings: read, merge, validate, resolve."""
