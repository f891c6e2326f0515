"""Why a tracker fails: its switches, timelines, matches and frames."""
