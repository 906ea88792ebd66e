"""Getting each answer once: from the journal, or from a server that is kept busy."""
