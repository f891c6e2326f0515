"""What is done with results: intervals, comparisons, slices, thresholds and checks."""
