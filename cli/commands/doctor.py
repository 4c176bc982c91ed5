"""`sayline doctor`."""

import argparse
import logging
import sys
from collections.abc import Callable, Iterator

from ..doctor import data, ice, models, network, round_trip, system, tls
from ..doctor.finding import Finding, failure
from ..settings import Settings

Check = Callable[[Settings], Iterator[Finding]]

CHECKS: dict[str, Check] = {
    "system": system.check,
    "models": models.check,
    "data dir": data.check_folder,
    "database": data.check_database,
    "port": network.check_port,
    "audio": network.check_udp,
    "STUN": ice.check_stun,
    "TURN": ice.check_turn,
    "TLS": tls.check,
    "speech": round_trip.check,
}


def run(settings: Settings, flags: argparse.Namespace) -> None:
    logging.getLogger("sayline").setLevel(logging.WARNING)
    failures = 0
    for name, check in CHECKS.items():
        for finding in _findings(check, settings):
            failures += finding.verdict == "FAIL"
            print(f"{finding.verdict:<4}  {name:<8}  {finding.text}", flush=True)
    print(f"\n{failures} to mend." if failures else "\nNothing to mend.")
    if failures:
        sys.exit(1)


def _findings(check: Check, settings: Settings) -> Iterator[Finding]:
    try:
        yield from check(settings)
    except OSError as error:
        yield failure(f"{error}. Check that it exists, and that this user may read it.")
