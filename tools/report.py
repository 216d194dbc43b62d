"""Closes a run of ./dev: how each step ended, and the number of tests in the JUnit files."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skipped = case.find("skipped") is not None or case.get("status") == "notrun"
    return "skipped" if skipped else "passed"


def main(folder: Path) -> int:
    print("\n== summary")
    failed_steps = 0
    for line in (folder / "steps.tsv").read_text().splitlines():
        name, status, seconds = line.split("\t")
        failed_steps += status != "0"
        print(f"{name:<24} {'ok' if status == '0' else 'FAILED':<6} {seconds:>5} s")
    tests = Counter(
        outcome(case)
        for path in folder.rglob("*.xml")
        for case in ElementTree.parse(path).iter("testcase")
    )
    # A step that crashes or does not build leaves no failed test behind, and counts as one.
    failed = max(tests["failed"], failed_steps)
    if tests or failed:
        print(f"{tests['passed']} passed, {failed} failed, {tests['skipped']} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
