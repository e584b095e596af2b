"""The only place where stages are wired together."""
