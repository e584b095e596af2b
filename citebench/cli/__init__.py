"""Thin commands over `citebench.api`. Each imports its work only when it is called."""
