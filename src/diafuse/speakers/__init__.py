"""Names for speakers: from samples of their voices, from earlier results, or from their files."""
