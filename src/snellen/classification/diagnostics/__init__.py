"""What explains a classification beyond its metrics."""
