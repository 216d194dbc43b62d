"""Closes a run of ./dev: how each step ended, and what the JUnit files say of the tests."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import Element, parse


def has_failed(case: Element) -> bool:
    return case.find("failure") is not None or case.find("error") is not None


def why_skipped(case: Element) -> str | None:
    if (skipped := case.find("skipped")) is not None:
        # GoogleTest puts the place on a line before the reason.
        return skipped.get("message", "").strip().rpartition("\n")[2]
    return "disabled" if case.get("status") == "notrun" else None


def main(folder: Path) -> int:
    passed = 0
    failures = []
    skips: Counter[str] = Counter()
    for path in sorted(folder.rglob("*.xml")):
        for case in parse(path).iter("testcase"):
            if has_failed(case):
                failures.append(f"{path.parent.name}: {case.get('classname')}.{case.get('name')}")
            elif (reason := why_skipped(case)) is not None:
                skips[reason] += 1
            else:
                passed += 1

    print("\n== summary")
    for reason, count in skips.most_common():
        print(f"skipped {count:>4}: {reason}")
    if any("is missing" in reason for reason in skips):
        print("CONTRIBUTING.md says where to get what is missing.")
    for failure in failures:
        print(f"FAILED in {failure}")
    failed_steps = 0
    for line in (folder / "steps.tsv").read_text().splitlines():
        name, status, seconds = line.split("\t")
        failed_steps += status != "0"
        print(f"{name:<24} {'ok' if status == '0' else 'FAILED':<6} {seconds:>5} s")
    # A step that crashes or does not build leaves no failed test behind, and counts as one.
    failed = max(len(failures), failed_steps)
    if passed or failed or skips:
        print(f"{passed} passed, {failed} failed, {skips.total()} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
