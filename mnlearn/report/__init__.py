"""Pictures of a network and of its stability, and the HTML report."""
