"""Tests of the library fixup's notes, and of crash reports."""
