"""A sample home: three branches, a bank and a supplier, with the faults that real ones have."""
