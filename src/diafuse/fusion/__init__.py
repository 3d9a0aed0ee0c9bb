"""Weighing streams and clustering on them. Knows scores, not audio."""
