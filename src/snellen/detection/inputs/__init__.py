"""From files and objects to the batches that are matched."""
