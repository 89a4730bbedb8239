"""The host's side of the UART link."""
