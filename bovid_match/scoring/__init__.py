"""From features to evidence, and from evidence to a verdict."""
