"""The page: one self-contained HTML file on which to hear, check and correct a result."""
