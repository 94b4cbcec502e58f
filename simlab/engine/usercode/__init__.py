"""Loading a user's code, and tracking what its results depend on."""
