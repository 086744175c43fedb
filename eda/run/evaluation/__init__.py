"""Calling the objective: here, on workers, under a time limit, or as a program."""
