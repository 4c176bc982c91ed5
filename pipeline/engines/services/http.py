"""A service over HTTP: its connections, its time limit, one retry, and what its failures mean."""

import asyncio
import ipaddress
import logging
import os
import re
import ssl
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import httpx2

from ..protocols import ModelError

log = logging.getLogger(__name__)

T = TypeVar("T")

# The default of 5 s would put a new handshake in front of nearly every turn.
KEEP_ALIVE_S = 300.0
RETRY_AFTER_S = 0.2
# Told to wait longer than this, we had better tell the person.
MAX_RETRY_AFTER_S = 2.0
# Beyond the time limit, for an answer that keeps trickling. No phrase takes so long to say.
MAX_STREAM_S = 60.0
MAX_QUOTED_CHARS = 200


class ServiceError(ModelError):
    def __init__(self, text: str, status: int | None = None, retry_after_s: float | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after_s = retry_after_s
        """None if trying again would not help."""


class WrongAnswer(Exception):
    """A 200 that is not what was asked for. The text says what came instead."""


@dataclass(frozen=True)
class Timeout:
    seconds: float
    flag: str = "--engine-timeout-s"
    retry: bool = True
    first_s: float = 0.0
    """For the first result, if that may take longer."""


class Service:
    def __init__(
        self, url: str, key: str, flags: str, timeout: Timeout, key_header: str = "", misfit: str = ""
    ) -> None:
        """`flags` is what its settings start with. Without a `key_header` the key goes as a bearer token.

        `misfit` is the cure when it is the wrong kind of service, if that is not to check its address and model.
        """
        self._misfit = misfit
        self.url = url
        self._key = key
        self._flags = flags
        self._timeout = timeout
        try:
            self._client = httpx2.AsyncClient(
                headers=({key_header: key} if key_header else {"Authorization": f"Bearer {key}"}) if key else {},
                timeout=None,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=KEEP_ALIVE_S),
                # What is meant for this machine must not leave it through a proxy.
                trust_env=not _is_loopback(httpx2.URL(url).host),
            )
        except (httpx2.InvalidURL, ImportError, ValueError) as error:
            # The error's own text may quote a proxy's password.
            cure = f"Check {flags}-url, and the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY."
            raise ModelError(f"No client for {url} can be made ({type(error).__name__}). {cure}") from None

    async def aclose(self) -> None:
        await self._client.aclose()

    async def post(
        self, path: str, read: Callable[[httpx2.Response], AsyncGenerator[T]], **request: Any
    ) -> AsyncGenerator[T]:
        """Yields what `read` makes of the answer, or raises ServiceError. Closing it closes the request."""
        for is_retry in (False, True):
            begun = False
            try:
                async with aclosing(self._in_time(self._attempt(self.url + path, read, request))) as items:
                    async for item in items:
                        begun = True
                        yield item
                return
            except ServiceError as error:
                # A second answer would not join up with what has been played of the first.
                if is_retry or begun or error.retry_after_s is None:
                    raise
                log.info("Trying once more. %s", error)
                await asyncio.sleep(error.retry_after_s)

    async def _in_time(self, items: AsyncGenerator[T]) -> AsyncGenerator[T]:
        """The limit is on useful results. One on reads would be met by any trickle of bytes."""
        clock = asyncio.get_running_loop().time
        limit_s = self._timeout.first_s or self._timeout.seconds
        ends_at = clock() + limit_s + MAX_STREAM_S
        what = "gave no answer within"
        async with aclosing(items):
            while True:
                try:
                    async with asyncio.timeout_at(min(clock() + limit_s, ends_at)):
                        item = await anext(items)
                except StopAsyncIteration:
                    return
                except TimeoutError:
                    cure = f"If it is only slow, raise {self._timeout.flag}."
                    raise ServiceError(
                        f"{self.url} {what} {limit_s:g} s. {cure}",
                        None,
                        0.0 if self._timeout.retry else None,
                    ) from None
                what, limit_s = "stalled in the middle of its answer for", self._timeout.seconds
                yield item

    async def _attempt(
        self, url: str, read: Callable[[httpx2.Response], AsyncGenerator[T]], request: Mapping[str, Any]
    ) -> AsyncGenerator[T]:
        try:
            async with self._client.stream("POST", url, **request) as response:
                if not response.is_success:
                    await response.aread()
                    raise self._refusal(url, response)
                async with aclosing(read(response)) as items:
                    async for item in items:
                        yield item
        except WrongAnswer as error:
            flags = self._flags
            cure = self._misfit or f"Check that {flags}-url and {flags}-model name a service that can do this."
            raise ServiceError(f"{url} answered with {self._quoted(str(error))}. {cure}", 200) from None
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            cure = f"Check {self._flags}-url, the network, and that the service is running."
            raise ServiceError(f"{url} cannot be reached ({self._why(error)}). {cure}", None, RETRY_AFTER_S) from None
        except (httpx2.HTTPError, ssl.SSLError) as error:
            cure = "If it happens again, check the network and the service's own log."
            raise ServiceError(f"{url} broke off its answer ({self._why(error)}). {cure}", None, 0.0) from None

    def _refusal(self, url: str, response: httpx2.Response) -> ServiceError:
        status, flags = response.status_code, self._flags
        code, message = _complaint(response)
        retry_after_s = None
        if status == 402 or "quota" in code:
            cure = "The account's credit is used up, or its plan does not cover this. Check its billing."
        elif status in (401, 403):
            cure = f"Check that {flags}-key is one it accepts." if self._key else f"It wants a key: set {flags}-key."
        elif status == 429:
            cure = "The account's rate limit is reached. Wait, or have the limit raised."
            retry_after_s = _retry_after_s(response)
        elif status >= 500 or status in (408, 409):
            cure = "The fault is the service's. Check its status page or its log."
            retry_after_s = _retry_after_s(response)
        elif status < 400:
            cure = f"Redirects are not followed. Set {flags}-url to the final address."
        else:
            cure = self._misfit or f"Check {flags}-url, {flags}-model and the other {flags}-* settings."
        # The message about a wrong key quotes a part of it.
        said = self._quoted(code if status in (401, 403) else message or code)
        return ServiceError(f"{url} answered {status}{f' ({said})' if said else ''}. {cure}", status, retry_after_s)

    def _why(self, error: BaseException) -> str:
        """The outer errors say only that connecting failed."""
        while inner := error.__cause__ or error.__context__:
            if not isinstance(inner, Exception):
                break
            error = inner
        if isinstance(error, ConnectionError) and error.errno:
            return os.strerror(error.errno)
        return self._quoted(str(error)) or type(error).__name__

    def _quoted(self, text: str) -> str:
        """Someone else's words, made fit for a line of the log."""
        text = text.replace(self._key, "…") if self._key else text
        return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).strip()[:MAX_QUOTED_CHARS]


def _complaint(response: httpx2.Response) -> tuple[str, str]:
    """Its code and its message. OpenAI puts them under `error`, ElevenLabs under `detail`."""
    try:
        body: object = response.json()
    except ValueError:
        return "", "" if response.text.lstrip().startswith("<") else response.text
    if isinstance(body, dict):
        outer = cast(dict[str, object], body)
        body = outer.get("error") or outer.get("detail") or outer
    if isinstance(body, dict):
        fields = cast(dict[str, object], body)
        return str(fields.get("code") or fields.get("status") or ""), str(fields.get("message") or "")
    return "", str(body)


def _retry_after_s(response: httpx2.Response) -> float | None:
    wait_s = RETRY_AFTER_S
    for header, unit_s in (("retry-after", 1.0), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            wait_s = float(response.headers[header]) * unit_s
    return wait_s if wait_s <= MAX_RETRY_AFTER_S else None


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
