"""The settings that get the audio through firewalls and NAT, and HTTPS to other devices."""

import re
from ipaddress import ip_address
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr, model_validator

from ...media.webrtc.ice import IceServer, Reach
from ...media.webrtc.udp_ports import SPARE_PORTS
from .values import File, items

_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?")


def _range(value: object) -> str:
    if value == "":
        return ""
    # With the dash of a word processor, the colon of ufw, or as a TOML list.
    if not (ends := re.fullmatch(r"\[?([0-9]{1,9})\s*(?:[-–:,]|\.\.)\s*([0-9]{1,9})\]?(?:/udp)?", str(value).strip())):
        raise ValueError("write it as FIRST-LAST, such as 50000-50019")
    first, last = map(int, ends.groups())
    if not 0 < first <= last < 65536:
        raise ValueError("ports go from 1 to 65535, and the lower one comes first")
    if last - first < SPARE_PORTS:
        raise ValueError(f"give at least {SPARE_PORTS + 1} ports: a page that reconnects needs a spare one")
    return f"{first}-{last}"


def _public(text: str) -> str:
    try:
        address = ip_address(text.strip().strip("[]"))
    except ValueError:
        raise ValueError("give an IP address with no port; for one that changes, use --stun-url instead") from None
    if address.is_unspecified or address.is_multicast:
        raise ValueError("give the address at which callers reach this machine")
    return str(address)


def _secret(secret: SecretStr) -> SecretStr:
    return SecretStr(secret.get_secret_value().strip())


StunUrl = Annotated[str, AfterValidator(lambda url: str(IceServer.parse(url, "stun")))]
TurnUrl = Annotated[str, AfterValidator(lambda url: str(IceServer.parse(url, "turn")))]


class ReachSettings(BaseModel):
    udp_ports: Annotated[str, BeforeValidator(_range)] = Field(
        default="", description="FIRST-LAST: the UDP ports for the audio, instead of any"
    )
    public_address: Annotated[list[Annotated[str, AfterValidator(_public)]], BeforeValidator(items)] = Field(
        default=[], description="an address that forwards the audio's UDP ports to this machine"
    )
    stun_url: Annotated[list[StunUrl], BeforeValidator(items)] = Field(
        default=[], description="a STUN server, such as stun:HOST:3478"
    )
    turn_url: Annotated[list[TurnUrl], BeforeValidator(items)] = Field(
        default=[], description="a TURN server: turn:HOST:3478, turn:HOST:3478?transport=tcp or turns:HOST:5349"
    )
    turn_secret: Annotated[SecretStr, AfterValidator(_secret)] = Field(
        default=SecretStr(""), description="the TURN server's static-auth-secret"
    )
    turn_credentials_s: float = Field(
        default=600, ge=1, le=86_400, description="seconds for which TURN credentials can start a connection"
    )

    @property
    def reach(self) -> Reach:
        first, _, last = self.udp_ports.partition("-")
        return Reach(
            range(int(first), int(last) + 1) if self.udp_ports else None,
            self.public_address,
            [IceServer.parse(url, "stun") for url in dict.fromkeys(self.stun_url)],
            [IceServer.parse(url, "turn") for url in dict.fromkeys(self.turn_url)],
            self.turn_secret.get_secret_value(),
            self.turn_credentials_s,
        )

    @model_validator(mode="after")
    def _turn_is_whole(self) -> Self:
        if self.turn_url and not self.turn_secret:
            raise ValueError("--turn-url also needs --turn-secret, the TURN server's static-auth-secret.")
        if self.turn_secret and not self.turn_url:
            raise ValueError("--turn-secret also needs --turn-url.")
        return self


def _address(text: str) -> str:
    try:
        return text and str(ip_address(text.strip("[]")))
    except ValueError:
        raise ValueError("write an address alone, such as 192.168.1.20; a name goes in --lan-name") from None


def _name(text: str) -> str:
    name = text.lower().removesuffix(".")
    try:
        return name if _NAME.fullmatch(name) and len(name) <= 253 else _address(text)
    except ValueError:
        raise ValueError("write a name alone, in ASCII, such as desk.local, with no https:// and no port") from None


class LanSettings(BaseModel):
    lan: bool = Field(default=False, description="also serve HTTPS to phones and other devices on this network")
    lan_address: Annotated[str, AfterValidator(_address)] = Field(
        default="", description="address for --lan to listen on, or 0.0.0.0 for all; else one is picked"
    )
    lan_port: int | None = Field(default=None, ge=0, le=65535, description="port for --lan; else the one after --port")
    lan_name: Annotated[str, AfterValidator(_name)] = Field(
        default="", description="this machine's name in the links of --lan; else its address"
    )
    tls_cert: File = Field(default="", description="your own certificate for --lan, as PEM; else one is made")
    tls_key: File = Field(default="", description="the key of --tls-cert, as PEM, unless that is in the same file")
