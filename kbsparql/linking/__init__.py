"""Entity linking: from the words of posts to the entities of the knowledge base."""
