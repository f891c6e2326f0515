"""What text detection, recognition and spotting share. Each has its own public module."""
