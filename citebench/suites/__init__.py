"""Sources of samples: the benchmark, users' files, built suites and probes."""
