"""The plumbing that `mnlearn` and `eda` have in common. None of it is public, or imports either."""
