"""What the default lock-out leaves a stranger, and costs members: python -m benchmarks.lockout

It runs the service's own rule on a simulated clock, with tries that are independent of each other.
"""

import random
from datetime import UTC, datetime, timedelta

from voxgate.door.lockout import Tally
from voxgate.settings import Settings

START, HOUR = datetime(2000, 1, 1, tzinfo=UTC), timedelta(hours=1)
VISITS = 1_000_000


def tries_in_an_hour(settings: Settings, members_a_wait: int) -> int:
    """Of a stranger who tries the moment that they may, after that many members have passed."""
    tally, now, tries = Tally(), START, 0
    while now < START + HOUR:
        tally, tries = tally.after_failure(settings, now), tries + 1
        if tally.locked_until > now:
            now = tally.locked_until
            for _ in range(members_a_wait):
                tally = tally.after_match(settings)
    return tries


def share_locked_out(settings: Settings, admitted: float) -> float:
    """Of visits to a busy door, by members who try until they are in."""
    rng, tally, locked = random.Random(0), Tally(), 0
    for _ in range(VISITS):
        while rng.random() >= admitted:
            tally = tally.after_failure(settings, START)
        locked += tally.failures >= settings.lockout_failures
        tally = tally.after_match(settings)
        tally = tally if tally.failures else Tally()
    return locked / VISITS


def main() -> None:
    settings = Settings()
    for members in (0, 1):
        tries = tries_in_an_hour(settings, members)
        chance = 1 - (1 - settings.max_false_accept) ** tries
        print(f"{members} member(s) after each wait: {tries} tries, {chance:.1%}")
    for admitted in (0.95, 0.9, 0.8, 0.7, 0.6, 0.5):
        alone, busy = (1 - admitted) ** settings.lockout_failures, share_locked_out(settings, admitted)
        print(f"{admitted:.0%} a try: {alone:.5%} of visits from a clean slate, {busy:.5%} at a busy door")


if __name__ == "__main__":
    main()
