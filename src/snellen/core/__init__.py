"""What every task stands on: protocols, tallies, results, evaluators, errors and threads."""
