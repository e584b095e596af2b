"""Building suites: seeds, padding that is filtered by its entities, and target lengths."""
