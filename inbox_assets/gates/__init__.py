"""What a delivery must pass as a whole: a file for each gate."""
