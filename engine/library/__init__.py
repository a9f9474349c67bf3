"""The team's reusable text, and the indexes by which it is found."""
