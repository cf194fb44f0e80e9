"""A door controller: record, identify, and pulse a relay only for a match.

    export VOXGATE_URL=https://voxgate.example:8000 VOXGATE_KEY=...   # a door key
    python examples/door.py                       # listens through ALSA's arecord each time Enter is pressed
    python examples/door.py first.wav second.wav  # one visitor, whose tries are these files

To wire it up, give `attend` your own microphone, relay and loudspeaker.
"""

import logging
import subprocess
import sys
from collections.abc import Callable

from voxgate_client import Audio, Client, Clip, LockedOut, Recognition, VoxgateError

RATE = 16000
LISTEN_SECONDS = 4
TRIES = 3
ADVICE = {
    "no_speech": "I heard nothing. Please speak again.",
    "too_short": "Please say a whole sentence.",
    "whispered": "Please speak aloud.",
    "too_noisy": "It is noisy. Please come closer and speak again.",
}

log = logging.getLogger("door")


def attend(
    client: Client, record: Callable[[], Audio], pulse_relay: Callable[[Recognition], None], say: Callable[[str], None]
) -> bool:
    """Serve one visitor, and tell whether the door opened. Whatever goes wrong, it stays shut."""
    prompt = "Please say a sentence."
    for _ in range(TRIES):
        say(prompt)
        try:
            result = client.identify(record())
        except LockedOut as error:
            say(f"Too many tries. Please wait {error.retry_after or 'some'} seconds.")
            return False
        except (VoxgateError, OSError, subprocess.SubprocessError) as error:
            log.error("No decision: %s", error)
            say("Voice entry is out of order. Please use another way in.")
            return False
        if result:
            pulse_relay(result)
            say(f"Welcome, {result.name or result.speaker_id}.")
            return True
        if not result.should_retry:
            break
        prompt = ADVICE.get(result.reason or "", "Please say that again.")
    say("Sorry, I cannot let you in.")
    return False


def microphone() -> Clip:
    command = ["arecord", "-q", "-t", "raw", "-f", "S16_LE", "-c", "1", "-r", str(RATE), "-d", str(LISTEN_SECONDS)]
    return Clip.pcm(
        subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=LISTEN_SECONDS + 5).stdout, RATE
    )


def pretend_relay(result: Recognition) -> None:
    """On a Raspberry Pi: `gpiozero.DigitalOutputDevice(17).blink(on_time=3, n=1, background=False)`."""
    print(f"[relay pulsed for event {result.event_id}]")


def main(files: list[str]) -> int:
    with Client(timeout_seconds=3) as client:
        if files:
            silence, tries = Clip.pcm(bytes(2 * RATE)), iter(files)
            return 0 if attend(client, lambda: next(tries, silence), pretend_relay, print) else 1
        print("Press Enter to ring, or Ctrl-D to stop.")
        for _ in sys.stdin:
            attend(client, microphone, pretend_relay, print)
        return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
