"""The benchmarks' metrics and result tables. None of it needs torch."""
