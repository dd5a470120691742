"""What the public calls return, as plain data."""
