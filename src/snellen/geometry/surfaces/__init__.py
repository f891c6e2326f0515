"""The surfaces of masks, and the distances between them."""
