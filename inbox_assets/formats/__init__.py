"""A partner's file as batches of text cells: `unwrap.unwrap` it, then `reader.read` each member."""
