"""Who said what: reading a recogniser's transcript, and giving each word a speaker."""
