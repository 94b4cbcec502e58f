"""Variable selection: CARS, VIP and MC-UVE."""
