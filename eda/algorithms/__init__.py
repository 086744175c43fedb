"""Optimisers behind one ask/tell interface, one algorithm a file."""
