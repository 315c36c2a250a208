"""What Tenet has promised its callers, and whether the code still keeps it. See README.md here."""
