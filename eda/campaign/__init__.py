"""Campaigns whose only state is a table that a person fills in."""
