"""From a file to views: decode, pick frames, find the head, check the quality."""
