"""Matching kernels: arrays in, arrays out."""
