"""Comments on paragraphs, with their replies."""
