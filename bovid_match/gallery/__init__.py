"""A user's folder of photos, and the index derived from it."""
