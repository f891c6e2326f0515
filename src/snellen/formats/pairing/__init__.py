"""Find each true sample's prediction."""
