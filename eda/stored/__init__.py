"""Pickles of earlier releases. Nothing else in eda knows their modules, classes or states."""
