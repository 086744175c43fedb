"""Values that may be codes for no answer, or typos."""
