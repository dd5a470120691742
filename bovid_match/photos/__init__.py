"""From a file to views: decode, pick frames, find the head, judge the quality."""
