"""Correct programs in unusual surroundings, and faulty ones that could pass unchecked."""
