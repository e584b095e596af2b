"""Generated samples with exact ground truth, in which one variable changes at a time."""
