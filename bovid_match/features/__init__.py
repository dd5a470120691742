"""From pixels to descriptors. Every back end is an `Extractor`."""

from bovid_match.features.base import Extractor, Features

__all__ = ["Extractor", "Features"]
