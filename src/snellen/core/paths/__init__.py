"""Which files a run reads, and writing outputs without losing any."""
