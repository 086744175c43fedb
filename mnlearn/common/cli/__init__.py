"""What the two command-line programs do alike."""
