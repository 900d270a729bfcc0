"""Load, and faults other than the program's use of RMA."""
