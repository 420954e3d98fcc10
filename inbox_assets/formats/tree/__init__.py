"""Records in a tree: XML, JSON and JSON lines."""
