"""What people decide about labels, and the workflows suggested to them."""
