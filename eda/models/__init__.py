"""What the algorithms fit and sample."""
