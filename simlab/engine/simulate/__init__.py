"""One function over a grid: seeded, scheduled, cached and summed."""
