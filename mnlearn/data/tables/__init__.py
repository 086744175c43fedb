"""Users' files, read as tables of codes."""
