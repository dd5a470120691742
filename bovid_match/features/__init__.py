"""From views to descriptors. Every back end is an `Extractor`."""
