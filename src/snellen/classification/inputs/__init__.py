"""Read and check the two sides of a classification."""
