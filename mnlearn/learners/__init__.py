"""Structure learners, one method a file."""
