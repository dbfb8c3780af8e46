"""One module for each app: how it starts, what its state is, and its journeys."""
