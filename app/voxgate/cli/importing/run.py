"""Send several speakers at once, with a progress bar."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from voxgate.cli.importing.plan import Plan
from voxgate.cli.importing.report import note_plan
from voxgate.cli.importing.sending import Imported, Sender
from voxgate.terminal import note, printable
from voxgate_client import Client, ConnectionFailed, Unavailable

_CARRY_ON = "The import stopped. What was sent is kept: run the same command again to carry on."


def run_import(client: Client, plan: Plan, jobs: int) -> list[Imported]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = ("Importing", BarColumn(), MofNCompleteColumn(), "files", TimeRemainingColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = progress.add_task("", total=sum(len(person.files) for person in plan.people))
    told: set[str] = set()

    def on_wait(cause: str) -> None:
        if cause not in told:
            told.add(cause)
            console.print(printable(f"Waiting for the service: {cause}"), soft_wrap=True)

    sender = Sender(client, Event(), lambda files: progress.advance(task, files), on_wait)
    # A wrong address, key or role shows here once, and not as the reason for every file.
    sender.patiently(lambda: next(client.list_speakers(page_size=1), None))
    note_plan(plan)
    try:
        for speaker_id in plan.refusers:
            sender.record_refusal(speaker_id)
        with progress, ThreadPoolExecutor(jobs) as pool:
            try:
                futures = [pool.submit(sender.enroll, person) for person in plan.people]
                for future in as_completed(futures):
                    future.result()
            finally:
                sender.stop.set()
                pool.shutdown(cancel_futures=True)
    except (KeyboardInterrupt, ConnectionFailed, Unavailable):
        note(_CARRY_ON)
        raise
    return [future.result() for future in futures]
