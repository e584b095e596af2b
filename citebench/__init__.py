"""Measure whether a language model's answers really rest on a long context."""
