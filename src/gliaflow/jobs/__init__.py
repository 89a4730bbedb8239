"""What to learn: specs, the data that they name, and the task of each rule."""
