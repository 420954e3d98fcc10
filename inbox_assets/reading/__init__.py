"""From batches of text to typed rows and rejects. Nothing is judged or stored here."""
