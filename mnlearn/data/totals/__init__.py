"""The rows and columns that sum up others."""
