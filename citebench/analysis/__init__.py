"""Aggregates, intervals and paired comparisons."""
