"""The whole way from photos to a result, for any method and any enrolled photos."""
