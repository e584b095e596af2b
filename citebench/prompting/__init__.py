"""From a sample to the text that a model is sent."""
