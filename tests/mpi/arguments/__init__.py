"""Tests of what the findings on arguments say."""
