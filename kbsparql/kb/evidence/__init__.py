"""The `evidence` measure and the names of entities: from facts to weights."""
