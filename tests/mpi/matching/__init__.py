"""Tests of what ranks must agree on."""
