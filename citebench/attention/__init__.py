"""Where an open model looks while it cites."""
