"""Runs MPI programs under rmaguard and holds the report against what their source declares."""
