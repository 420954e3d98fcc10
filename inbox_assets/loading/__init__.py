"""The pass over claimed files, and the decision on each."""
