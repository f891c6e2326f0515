"""Objects of other libraries, which are known by their attributes and never imported."""
