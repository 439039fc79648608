"""The knowledge base: how it is built, kept on disk and read."""
