"""PNG files: libdeflate inflates the rows, and kernels turn them into pixels or into runs.

``Image.open`` is not used: it skips the checksums of the pixel data, narrows 16-bit colour to
8 bits, and fills missing rows with black.
"""
