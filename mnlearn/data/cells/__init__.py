"""What cells say, whatever their file and their spelling."""
