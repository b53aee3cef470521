# SPDX-License-Identifier: GPL-2.0-only
"""take_turns.py RECORDER... --- COMMAND...: prints the command's wall seconds, alone and recorded.

A shared machine's speed drifts by far more than recording costs. So the two runs take turns, a
fifth of a second each, and meet the same conditions. Only the command is stopped, not its recorder.
"""
import os
import select
import signal
import subprocess
import sys
import time

TURN_SECONDS = 0.2


class Run:
    def __init__(self, recorder: list[str], command: list[str]) -> None:
        """Starts the command, which tells its pid and stops itself."""
        prologue = ["sh", "-c", 'echo $$; exec >/dev/null; kill -STOP $$; exec "$@"', "sh"]
        began = time.monotonic()
        self.process = subprocess.Popen(recorder + prologue + command, stdout=subprocess.PIPE)
        assert self.process.stdout
        self.command = os.pidfd_open(int(self.process.stdout.readline()))
        self.end = os.pidfd_open(self.process.pid)
        self.seconds = time.monotonic() - began
        time.sleep(TURN_SECONDS)

    def take_turn(self) -> None:
        began = time.monotonic()
        self.send(signal.SIGCONT)
        select.select([self.end], [], [], TURN_SECONDS)
        self.send(signal.SIGSTOP)
        self.seconds += time.monotonic() - began

    def send(self, number: signal.Signals) -> None:
        try:
            signal.pidfd_send_signal(self.command, number)
        except ProcessLookupError:
            pass  # its recorder is still finishing the file


def main() -> int:
    split = sys.argv.index("---")
    recorder, command = sys.argv[1:split], sys.argv[split + 1:]
    runs = [Run([], command), Run(recorder, command)]
    while going := [run for run in runs if run.process.poll() is None]:
        for run in going:
            run.take_turn()
    print(*(f"{run.seconds:.3f}" for run in runs))
    return 1 if any(run.process.returncode for run in runs) else 0


sys.exit(main())
