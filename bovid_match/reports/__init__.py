"""The evidence as pictures and as pages."""
