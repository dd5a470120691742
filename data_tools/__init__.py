"""Commands that render synthetic herds and rebuild the bundled models. Not installed."""
