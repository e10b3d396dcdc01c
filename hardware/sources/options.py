"""Reads the parts of a source's address, such as `biosemi://HOST:778?channels=128`."""

import re
from collections.abc import Collection, Mapping
from urllib.parse import unquote, urlsplit

from ..errors import HardwareError
from ..suggestions import suggest

MAX_ADDRESS_LENGTH = 2000


class Address:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_ADDRESS_LENGTH:
            raise HardwareError(f"A source's address has at most {MAX_ADDRESS_LENGTH} characters.")
        self.text = text.strip()
        scheme, _, self.body = self.text.partition("://")
        self.scheme = scheme.lower()
        place, _, self._query = self.body.partition("?")
        self.place = unquote(place).rstrip("/")

    def refuse(self, problem: str) -> HardwareError:
        return HardwareError(f"{self.text}: {problem}")

    def endpoint(self, default_port: int) -> tuple[str, int]:
        try:
            parts = urlsplit(f"//{self.place}")
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            host, port = "", 0
        if port == 0 or not re.fullmatch(r"[\w.:-]+", host):
            example = f"{self.scheme}://localhost:{default_port}"
            raise self.refuse(f"give a host and a port from 1 to 65535, as in {example}.")
        return host, port or default_port

    def options(self, known: Collection[str]) -> dict[str, str]:
        options = {}
        for pair in filter(None, self._query.split("&")):
            key, _, value = pair.partition("=")
            key = key.strip().lower()
            if key not in known:
                raise self.refuse(f"unknown option '{key}'. {suggest(key, known)}")
            if key in options:
                raise self.refuse(f"'{key}' is given twice. Remove one.")
            options[key] = unquote(value).strip()
        return options

    def integers(self, options: dict[str, str], allowed: Mapping[str, Collection[int]]) -> dict:
        """Those `options` that `allowed` names, as numbers."""
        numbers = {}
        for key in allowed.keys() & options.keys():
            text, choices = options[key], allowed[key]
            if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) not in choices:
                raise self.refuse(f"{key} must be {describe_choices(choices)}, not '{text}'.")
            numbers[key] = int(text)
        return numbers


def describe_choices(choices: Collection[int]) -> str:
    if isinstance(choices, range):
        return f"a whole number from {choices[0]} to {choices[-1]}"
    return "one of " + ", ".join(map(str, choices))
