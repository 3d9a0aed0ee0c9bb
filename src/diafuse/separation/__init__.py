"""A full-length sound file for each speaker."""
