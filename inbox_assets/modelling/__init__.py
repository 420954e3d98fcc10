"""Models: daily tables that one SELECT builds from feeds and from other models."""
