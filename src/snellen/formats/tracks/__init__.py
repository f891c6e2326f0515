"""Tracks: boxes with a frame and an id, from MOTChallenge and KITTI files or from memory."""
