"""What keeps one customer's affairs from reaching another."""
