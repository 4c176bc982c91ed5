"""The settings of HTTPS for other devices."""

import re
from ipaddress import ip_address
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from .paths import File

_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?")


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
        default="", description="address for --lan to listen on; else one is picked"
    )
    lan_port: int | None = Field(default=None, ge=0, le=65535, description="port for --lan; else the one after --port")
    lan_name: Annotated[str, AfterValidator(_name)] = Field(
        default="", description="this machine's name in the links of --lan; else its address"
    )
    tls_cert: File = Field(default="", description="your own certificate for --lan, as PEM; else one is made")
    tls_key: File = Field(default="", description="its key, as PEM, unless that is in the same file")
