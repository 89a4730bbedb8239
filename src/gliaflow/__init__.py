"""From data to an FPGA that learns on the chip, checked bit for bit."""

import lazy_loader

# __init__.pyi lists the public names. Each is imported on first use, so commands start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
