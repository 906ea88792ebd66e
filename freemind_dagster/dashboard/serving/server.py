"""How Streamlit is started."""

import sys
from ipaddress import ip_address
from pathlib import Path

_OPTIONS = {
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "1000",
    "browser.gatherUsageStats": "false",
    "runner.magicEnabled": "false",
    "logger.level": "warning",
    "logger.hideWelcomeMessage": "true",
    "client.toolbarMode": "minimal",
    # An exception's message may quote a tweet, and the tables' own download doesn't guard against formulas.
    "client.showErrorDetails": "type",
    "client.showErrorLinks": "false",
    "client.disableDataExport": "true",
    "theme.primaryColor": "#c8102e",
    "theme.baseFontSize": "15",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def command(host: str, port: int) -> list[str]:
    options = [*_OPTIONS.items(), ("server.address", host), ("server.port", str(port))]
    if is_loopback(host):
        # Otherwise a web page whose name is made to resolve to this machine could read the dashboard.
        options += [("server.allowedHosts", name) for name in sorted({host, "localhost", "127.0.0.1", "::1"})]
    script, flags = Path(__file__).with_name("app.py"), [f"--{name}={value}" for name, value in options]
    return [sys.executable, "-m", f"{__package__}.start", "run", str(script), *flags]
