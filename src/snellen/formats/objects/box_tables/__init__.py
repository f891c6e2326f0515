"""Tables of boxes that are held as arrays: data frames, Parquet files and large plain CSV."""
