"""The file format of saved models and checkpoints."""
