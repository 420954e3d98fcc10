"""From a claimed file to published tables: read, type, gate, publish. Plain functions only."""
