"""One connection to one gateway."""

import ipaddress
import re
from contextlib import suppress

import grpc

from livegrid.errors import Error, InvalidArgumentError, UnavailableError, excerpt, from_status

GRID = "/livegrid.v1.Grid/"

_ADDRESS = re.compile(r"(\[[\da-fA-F:.]+\]|[\w.-]+):(\d{1,5})", re.ASCII)
_GATEWAY_ERROR_TRAILER = "livegrid-error"
_LOST_CONNECTION = {"UNAVAILABLE", "CANCELLED", "UNKNOWN", "INTERNAL", "DEADLINE_EXCEEDED"}
_SETTINGS = {
    "grpc.keepalive_time_ms": 2000,
    # Newer releases of gRPC read the second of these.
    "grpc.keepalive_timeout_ms": 5000,
    "grpc.http2.ping_timeout_ms": 5000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.enable_retries": 0,
    # Left to itself the window grows to many MiB, which the gateway can no longer merge.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 2**20,
    "grpc.service_config_disable_resolution": 1,
    # A new channel makes a new connection, free of an earlier one's backoff.
    "grpc.use_local_subchannel_pool": 1,
}


def checked_address(address: str) -> str:
    parts = _ADDRESS.fullmatch(address.strip())
    if not parts or not 0 < int(parts[2]) < 2**16:
        raise InvalidArgumentError(f"{excerpt(address)} is not an address like '127.0.0.1:7400'")
    return parts[0]


class Link:
    def __init__(
        self,
        address: str,
        timeout: float,
        tls: grpc.ChannelCredentials | None,
        server_name: str | None,
    ) -> None:
        self.address = address
        self.left: Error | None = None
        """Why the client has cancelled this link's calls."""
        settings: dict[str, object] = dict(_SETTINGS)
        # Despite its name, this is the time allowed for connecting.
        settings["grpc.min_reconnect_backoff_ms"] = max(int(timeout * 1000), 100)
        if _is_loopback(address):
            settings["grpc.enable_http_proxy"] = 0
        if server_name:
            settings["grpc.ssl_target_name_override"] = server_name
        target, options = f"dns:///{address}", list(settings.items())
        self.channel = (
            grpc.insecure_channel(target, options)
            if tls is None
            else grpc.secure_channel(target, tls, options)
        )

    def explain(self, call: grpc.Call) -> Error:
        """The error of a call that has failed."""
        code, details = call.code(), call.details() or ""
        if any(key == _GATEWAY_ERROR_TRAILER for key, _ in call.trailing_metadata() or ()):
            return from_status(code.value[0], details)
        if code.name not in _LOST_CONNECTION:
            return from_status(code.value[0], f"{self.address}: {details[:200]}")
        # gRPC puts its own layers before the cause, and sometimes a dump in braces after it.
        cause = details.partition(" {")[0].rpartition(": ")[2][:200]
        if "http1.x server" in cause:
            cause = "that is an HTTP port; give the server's --listen address"
        return self.left or UnavailableError(f"no connection to {self.address}: {cause}")


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
