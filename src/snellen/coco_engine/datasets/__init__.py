"""A COCO data set or a list of results: loading, indexes and queries."""
