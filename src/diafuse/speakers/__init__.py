"""Names for speakers: from a library of voices, from samples, from earlier results, or from their files."""
