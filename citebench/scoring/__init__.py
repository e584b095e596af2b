"""From stored responses to citation and answer metrics."""
