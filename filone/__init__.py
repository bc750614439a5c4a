"""What the API and the workers both stand on."""
