"""Scripts for working on snellen itself."""
