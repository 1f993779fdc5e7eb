"""What an instance says, apart from any file format or way to solve it."""
