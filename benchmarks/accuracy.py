"""Compare what Signals finds with labelled episodes: accuracy.py TRANSCRIPTS LABELS.jsonl

A label is a JSON object with `type`, `friction` (true or false) and `uuids`. A finding matches a
label of its type when they share a transcript record.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from harness import SIGNALS, scratch_home


def signals(*arguments: str) -> object:
    return json.loads(subprocess.check_output([SIGNALS, *arguments, "--json"]))


def main(transcripts: Path, labels: Path) -> None:
    with scratch_home():
        signals("scan", str(transcripts))
        sessions, backtest = signals("sessions", "--all"), signals("backtest")
    found = set()
    for session in sessions:
        failed = (check["uuid"] for check in session["checks"] if check["passed"] is False)
        found.update(("ci_failure", uuid) for uuid in failed)
        for signal in session["signals"]:
            found.update((signal["type"], uuid) for uuid in signal["evidence"]["uuids"])
    labelled, matched = Counter(), Counter()
    for label in map(json.loads, labels.read_text().splitlines()):
        key = label["type"], label["friction"]
        labelled[key] += 1
        matched[key] += any((label["type"], uuid) in found for uuid in label["uuids"])
    firings = Counter(signal["type"] for session in sessions for signal in session["signals"])
    print(f"{'type':<24}{'true found':>12}{'false fired':>13}{'firings':>9}")
    firings["ci_failure"] = sum(kind == "ci_failure" for kind, _ in found)
    for kind in sorted({kind for kind, _ in labelled} | set(firings)):
        true, false = (f"{matched[kind, is_]} of {labelled[kind, is_]}" for is_ in (True, False))
        print(f"{kind:<24}{true:>12}{false:>13}{firings[kind]:>9}")
    print({name: backtest[name] for name in ("repeats", "covered", "without_top_pattern")})


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:3]))
