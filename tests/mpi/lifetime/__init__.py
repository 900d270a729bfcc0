"""Tests of the release check in programs that are linked or started in other ways."""
