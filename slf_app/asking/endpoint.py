"""An OpenAI-compatible address: one chat completion, with time-outs and retries."""

import ipaddress
import json
import os
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2

from slf_app.asking.asker import Reply
from slf_app.errors import InputError, quote
from slf_app.options.labeller import KEY_VARIABLE, LabellerOptions

_ROUTE = "/chat/completions"
_MOST_BYTES = 2_000_000
_MOST_TOKENS = 4096  # a small model may repeat itself for ever
_CONNECTING_SECONDS, _FIRST_PAUSE, _LONGEST_PAUSE = 10, 0.5, 120
_TIMED_OUT, _UNREACHED, _DROPPED = -1, -2, -3
# What each kind of trouble takes of the patience for one text. A time-out may have been paid for.
_PATIENCE, _SERVER_FAULT = 8.0, 2.0
_COSTS = {429: 1.0, 408: 2.0, 409: 2.0, _UNREACHED: 2.0, _DROPPED: 2.0, _TIMED_OUT: 4.0}
_NOT_UNDERSTOOD = (400, 415, 422, 501)
_WORDS = {
    _TIMED_OUT: "timed out",
    _UNREACHED: "no connection",
    _DROPPED: "connection lost",
    429: "rate limit",
}
Message = dict[str, str]


def host_of(url: str) -> str:
    return urlsplit(url).netloc


def is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def completions_url(url: str) -> str:
    parts = urlsplit(url)
    path = parts.path.rstrip("/").removesuffix(_ROUTE) or "/v1"
    return parts._replace(path=path + _ROUTE, fragment="").geturl()


def _key_for(url: str) -> str:
    """OpenAI's own variable is often set, and its key is for OpenAI alone."""
    is_openai = url.startswith("https://api.openai.com/")
    key = os.environ.get(KEY_VARIABLE) or os.environ.get("OPENAI_API_KEY", "") * is_openai
    if not (key.isascii() and key.strip().isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    return key.strip()


def _dialects(schema: dict[str, Any]) -> list[dict[str, Any]]:
    """What to ask for, best first. Some servers lack schemas, and some models refuse settings."""
    named = {"name": "entities", "strict": True, "schema": schema}
    strict = {"response_format": {"type": "json_schema", "json_schema": named}}
    settings = {"temperature": 0, "max_tokens": _MOST_TOKENS}
    any_json = {"response_format": {"type": "json_object"}}
    return [strict | settings, strict, any_json | settings, settings, {}]


class _Response(NamedTuple):
    status: int
    text: str
    pause: float | None = None
    """The seconds that the server asks to be left alone."""

    def cause(self) -> str:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            error = json.loads(self.text)["error"]
            return str(error["message"] if isinstance(error, dict) else error)
        return self.text

    def in_words(self) -> str:
        return _WORDS.get(self.status, f"HTTP status {self.status}")


def _pause_in(header: str) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return None


def _reply_in(text: str) -> Reply:
    try:
        body = json.loads(text)
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, ending = choice["message"], choice.get("finish_reason")
        content, refusal = message.get("content") or "", message.get("refusal")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        content = content.strip()
        tokens = [int(usage.get(f"{each}_tokens") or 0) for each in ("prompt", "completion")]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return Reply(text, "not a chat completion", is_answer=False)
    failure = "cut off" if ending == "length" else "" if content else "empty answer"
    if refusal or ending == "content_filter":
        content, failure = str(refusal or content), "refused"
    return Reply(content, failure, tokens[0], tokens[1])


class Endpoint:
    """Threads may share it once it has answered."""

    def __init__(self, options: LabellerOptions, schema: dict[str, Any]) -> None:
        self.url, self._options = completions_url(str(options.url)), options
        self._key, self._dialects = _key_for(self.url), _dialects(schema)
        self._has_answered, self._quiet_until = False, 0.0
        # No redirect is followed, and text for this machine passes no proxy.
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx2.Timeout(options.timeout, connect=_CONNECTING_SECONDS),
            trust_env=not is_this_machine(self.url),
        )

    def _once(self, body: bytes) -> _Response:
        """The library's time-out is for silence, and a server may also drip."""
        deadline, received = time.monotonic() + self._options.timeout, bytearray()
        headers = {"Content-Type": "application/json"}
        try:
            with self._client.stream("POST", self.url, content=body, headers=headers) as response:
                for piece in response.iter_bytes():
                    received += piece
                    if time.monotonic() > deadline:
                        return _Response(_TIMED_OUT, "")
                    if len(received) > _MOST_BYTES:
                        break
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            return _Response(_TIMED_OUT, "")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
            return _Response(_UNREACHED, str(error))
        except (httpx2.HTTPError, UnicodeError) as error:
            return _Response(_DROPPED, str(error))
        text = received.decode(errors="replace")
        if response.is_error and self._key:  # some servers repeat a key that they reject
            text = text.replace(self._key, "…")
        pause = _pause_in(response.headers.get("retry-after", ""))
        return _Response(response.status_code, text, pause)

    def _patiently(self, body: bytes, deadline: float) -> _Response:
        patience, usual_pause = _PATIENCE, _FIRST_PAUSE
        while True:
            time.sleep(max(self._quiet_until - time.monotonic(), 0))
            response = self._once(body)
            is_fault = response.status >= 500 and response.status not in _NOT_UNDERSTOOD
            patience -= _COSTS.get(response.status, _SERVER_FAULT if is_fault else _PATIENCE)
            pause = response.pause or usual_pause * random.uniform(1, 1.25)
            self._stop_if_hopeless(response, pause)
            if patience <= 0 or time.monotonic() + pause > deadline:
                return response
            if response.status == 429:  # which holds for the other threads too
                self._quiet_until = max(self._quiet_until, time.monotonic() + pause)
            else:
                time.sleep(pause)
            usual_pause *= 2

    def _stop_if_hopeless(self, response: _Response, pause: float) -> None:
        status, later = response.status, "Its answers so far are kept, so start again"
        if status == 402 or (status >= 400 and "insufficient_quota" in response.text):
            raise self._error(response, f"{later} when the account has credit.")
        if status >= 400 and pause > _LONGEST_PAUSE:
            raise self._error(response, f"{later} in {pause / 60:,.0f} minutes, as it asks.")
        if status == 401 or (status == 403 and not self._has_answered):
            raise self._error(response, f"Put a key that it accepts in {KEY_VARIABLE}.")
        if status in (404, 405) and not self._has_answered:
            raise self._error(response, "Check the model's name, and that the address ends in /v1.")
        if 300 <= status < 400:
            raise self._error(response, "Text is not sent on elsewhere: give the new address.")

    def _error(self, response: _Response, advice: str) -> InputError:
        cause = f" ({quote(response.cause(), 200)})" * bool(response.cause().strip())
        return InputError(f"{self.url}: {response.in_words()}{cause}. {advice}")

    def complete(self, messages: Sequence[Message], deadline: float) -> Reply:
        for dialect in self._dialects:
            body = {"model": self._options.labeller, "messages": messages, **dialect}
            response = self._patiently(json.dumps(body).encode(), deadline)
            if response.status == 200:
                self._dialects, self._has_answered = [dialect], True
                return _reply_in(response.text)
            names_format = response.status == 500 and "response_format" in response.text
            if not (response.status in _NOT_UNDERSTOOD or names_format):
                break
        if response.status == _UNREACHED and not self._has_answered:
            raise self._error(response, "Check the address, and that its server is running.")
        return Reply(response.cause(), response.in_words(), is_answer=False)
