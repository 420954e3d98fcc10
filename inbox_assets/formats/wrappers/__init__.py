"""What a file may be packed in: zip archives and PGP messages."""
