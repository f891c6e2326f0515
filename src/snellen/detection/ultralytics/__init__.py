"""What detection does for Ultralytics alone."""
