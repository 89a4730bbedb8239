"""What the commands do with a job: train it, compare it, sweep it, or take it through the flow."""
