from dataclasses import asdict

import click

from ...errors import ToolError
from ..options import json_option, show


@click.command()
@click.option(
    "--full",
    is_flag=True,
    help="Also fetch the simulators and start each FPGA tool. The first time, this takes minutes.",
)
@json_option
def doctor(full: bool, as_json: bool) -> None:
    """Check the tools, and list the serial ports that may be boards."""
    from ..doctor import check_tools, likely_ports

    tools, ports = list(check_tools(full)), likely_ports()
    lines = [f"{tool.status:<8}{tool.name:<26}{tool.detail}" for tool in tools]
    lines += ["", "USB serial ports:" if ports else "No USB serial port. Try `gliaflow serve`."]
    for port in ports:
        likely = f"; likely {port.board}" if port.board else ""
        barred = "" if port.usable else "; you may not open it: join its group, often dialout"
        lines.append(f"  {port.device}  {port.description}{likely}{barred}")
    result = {"tools": list(map(asdict, tools)), "ports": list(map(asdict, ports))}
    show(result, as_json, "\n".join(lines))
    if broken := [tool.name for tool in tools if tool.status == "broken"]:
        raise ToolError(f"broken: {', '.join(broken)}")
