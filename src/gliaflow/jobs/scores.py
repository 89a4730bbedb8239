"""How scores are worded, and how far fixed point may fall behind floating point."""

import math
from collections.abc import Mapping

_FORMS = {
    "accuracy": "accuracy {:.1%}",
    "r2": "R² {:.3f}",
    "rms_error": "RMS error {:.4g}",
    "correlation": "correlation {:.3f}",
    "separation_db": "separation {:.1f} dB",
    "snr_db": "SNR {:.1f} dB",
    "input_snr_db": "from {:.1f} dB",
    "H": "H {:.4g}",
}


def worded(scores: Mapping[str, float]) -> str:
    return ", ".join(_FORMS[name].format(value) for name, value in scores.items()) or "no score"


def is_cost(name: str) -> bool:
    """Whether lower is better."""
    return name in ("H", "rms_error")


def loss(name: str, reference: float, value: float) -> float:
    return value - reference if is_cost(name) else reference - value


def allowed_loss(name: str, reference: float, rows: int) -> float:
    """Two runs part ways after a few roundings, so chance on few test rows is allowed for."""
    match name:
        case "accuracy":
            return 0.02 + 2 * math.sqrt(max(reference * (1 - reference), 1 / rows) / rows)
        case "r2" | "correlation":
            return 0.02 + 2 * (1 - reference) / math.sqrt(rows)
        case "separation_db":  # above 30 dB, what is left is under a thousandth of the power
            return max(3.0, reference - 30)
        case "snr_db":
            return 1.0
    return 0.01 + 0.1 * abs(reference)
