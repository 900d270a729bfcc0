"""Tests of --profile, and of what is said about ranks that spin."""
