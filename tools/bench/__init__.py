"""Runs Livegrid and its peers on the same changes, and sets the figures beside their targets."""
