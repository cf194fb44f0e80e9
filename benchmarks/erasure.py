"""What an erasure costs on a large SQLite file, and what it leaves: python -m benchmarks.erasure [--events N]

It starts its own service on loopback. A door is in use throughout, on synthetic voices.
"""

import argparse
import random
import statistics
from datetime import UTC, datetime

from sqlalchemy import insert

from benchmarks.support.cluster import scratch_site
from benchmarks.support.mishaps import door_in_use
from tests.support.door import open_lobby
from tests.support.service import Site, speaker_path
from tests.support.stored import file_bytes
from voxgate.storage.tables import events

PEOPLE, ERASED, EVENTS_AT_ONCE = 600, 30, 10_000
# In place of the audio, which is most of a real file.
BALLAST_BYTES = 100_000_000


def add_history(site: Site, ids: list[str], count: int) -> None:
    chance, now = random.Random(0), datetime.now(UTC)
    site.sql(f"CREATE TABLE ballast AS SELECT zeroblob({BALLAST_BYTES}) AS audio")
    with site.database() as database:
        for _ in range(count // EVENTS_AT_ONCE):
            with database.write() as connection:
                claims = chance.choices(ids, k=EVENTS_AT_ONCE)
                rows = [{"created_at": now, "kind": "verify", "speaker_id": claim} for claim in claims]
                connection.execute(insert(events), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=300_000)
    count, chance = parser.parse_args().events, random.Random(1)
    ids = [f"who{chance.randbytes(chance.randint(4, 12)).hex()}!" for _ in range(PEOPLE)]
    with scratch_site("sqlite") as site, site.serve() as server:
        api = server.api
        open_lobby(api)
        for speaker_id in ids[:ERASED]:
            api.request("PUT", speaker_path(speaker_id), json={}).raise_for_status()
        add_history(site, ids, count)
        with door_in_use("During the erasures", site, api):
            answers = [api.request("DELETE", speaker_path(each)).raise_for_status() for each in ids[:ERASED]]
        stored = file_bytes(site)
        assert ids[-1].encode() in stored and site.sql("PRAGMA integrity_check") == [("ok",)]
    first, *later = (answer.elapsed.total_seconds() * 1000 for answer in answers)
    print(f"  {len(stored) / 1e6:.0f} MB, {count:,} events: the first erasure {first:.0f} ms,", end=" ")
    print(f"the median of the rest {statistics.median(later):.0f} ms")
    print(f"  Erased ids left in the files: {sum(each.encode() in stored for each in ids[:ERASED])} of {ERASED}")


if __name__ == "__main__":
    main()
