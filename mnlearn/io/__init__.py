"""Tables in; models out."""
