"""The Python entry points: from recordings to a result, and from a result to its words, names and files."""
