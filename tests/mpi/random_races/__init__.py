"""Random programs, whose races rmaguard must find as a brute-force oracle does."""
