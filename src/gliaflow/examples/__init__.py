"""The bundled examples: each is a spec in this folder."""

from pathlib import Path

EXAMPLES = Path(__file__).parent


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))
