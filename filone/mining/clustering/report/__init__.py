"""What is said about clusters, however they were found."""
