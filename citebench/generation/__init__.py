"""Getting every request answered once: scheduling, pacing, retries, cache and cost."""
