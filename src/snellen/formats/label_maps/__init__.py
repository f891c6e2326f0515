"""What the values of a label map mean: palettes, remaps, thresholds and ignored pixels.

``reader`` turns one picture into whole numbers, and records how they were stored. ``meanings``
decides from those records what the numbers mean, once for the whole set.
"""
