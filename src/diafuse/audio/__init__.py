"""Decoding, channel checks and alignment: from users' files to one Recording."""
