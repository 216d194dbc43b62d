"""examples/flights on the real recording. The expected figures are computed from the file."""

import gzip
import json
import re
import shutil
import sys
from decimal import ROUND_HALF_UP, Decimal
from statistics import fmean

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from harness import ROOT, data_file, wait_until

EXAMPLE = ROOT / "examples/flights"
MIDNIGHT = 1_533_081_600  # Of 1 August 2018, in UTC.


@pytest.fixture
def recording():
    return data_file("opensky/switzerland.json.gz")


@pytest.fixture
def site(sandbox):
    return sandbox.reserve_port()


@pytest.fixture
def server(sandbox, site):
    return sandbox.serve("--allow-origin", f"http://{site}")


@pytest.fixture
def page(sandbox, site, server, console):
    """From another origin, as the README serves it."""
    index = shutil.copytree(EXAMPLE, sandbox.folder / "site") / "index.html"
    index.write_text(index.read_text().replace("127.0.0.1:7480", server.http_address))
    host, port = site.split(":")
    with (sandbox.folder / "site.out").open("w") as output:
        command = ["-u", "-m", "http.server", port, "--bind", host, "--directory", index.parent]
        sandbox.start(*command, program=sys.executable, stdout=output)
    wait_until((sandbox.folder / "site.out").read_text, "the site to be served")
    console.load(f"http://{site}/")
    return console


def replay(server, *arguments, **options):
    return server.sandbox.run(
        *[EXAMPLE / "replay.py", *arguments, "--server", server.address],
        program=sys.executable,
        env={"PYTHONPATH": ROOT / "client/python"},
        **options,
    )


def last_reports(recording, first_minute, last_minute):
    with gzip.open(recording) as file:
        reports = json.load(file)
    last = {}
    for report in reports:
        report["second"] = report["timestamp"] // 1000 - MIDNIGHT
        newer = report["second"] > last.get(report["icao24"], {"second": 0})["second"]
        if newer and 60 * first_minute <= report["second"] <= 60 * last_minute:
            last[report["icao24"]] = report
    return list(last.values())


def whole(number):
    return f"{Decimal(number).quantize(Decimal(1), ROUND_HALF_UP):,}"


def box_of(page):
    """South, north, west and east."""
    return [float(degrees) for degrees in re.findall(r"([\d.]+)°", page.text("#box"))]


def shown(page):
    figures = [page.text(name) for name in ("#count", "#altitude", "#clock")]
    return figures, page.table("#fastest tr"), sorted(page.texts(".aircraft text"))


def expect_view(page, reports):
    """Gives the callsigns in view."""
    south, north, west, east = box_of(page)
    seen = [
        r for r in reports if south <= r["latitude"] <= north and west <= r["longitude"] <= east
    ]
    latest = max(r["second"] for r in seen)
    figures = [
        str(len(seen)),
        whole(fmean(r["altitude"] for r in seen)),
        f"{latest // 3600:02}:{latest // 60 % 60:02}:{latest % 60:02}",
    ]
    fastest = sorted(seen, key=lambda r: (-r["groundspeed"], r["icao24"]))[:10]
    ranking = [[r["callsign"], whole(r["altitude"]), whole(r["groundspeed"])] for r in fastest]
    callsigns = sorted(r["callsign"] for r in seen)
    page.expect(lambda: shown(page), (figures, ranking, callsigns))
    return set(callsigns)


def test_the_map_shows_what_the_recording_has_in_view(server, page, recording):
    page.expect_part("#state", 'table "aircraft" does not exist')
    replay(server, recording, "--start=11:30", "--end=11:40", "--speed=1000", "--ttl=3600")
    reports = last_reports(recording, 11 * 60 + 30, 11 * 60 + 40)
    everything = expect_view(page, reports)
    assert (page.text("#state"), len(everything)) == ("Live", len(reports))

    south, north, west, east = box_of(page)
    middle = ScrollOrigin.from_element(page.find("#map"))
    ActionChains(page.browser).scroll_from_origin(middle, 0, -350).perform()
    wait_until(lambda: box_of(page)[3] - box_of(page)[2] < 0.55 * (east - west), "a smaller box")
    zoomed = expect_view(page, reports)
    assert zoomed < everything

    south, north, west, east = box_of(page)
    share = 300 / page.find("#map").size["width"]
    drag = ActionChains(page.browser, duration=0).click_and_hold(page.find("#map"))
    for _ in range(10):
        drag.move_by_offset(30, 0)
    drag.release().perform()
    moved = [south, north, west - share * (east - west), east - share * (east - west)]
    page.expect(lambda: box_of(page), pytest.approx(moved, abs=0.021))
    panned = expect_view(page, reports)
    assert panned - zoomed and zoomed - panned

    # The page finds the next replay's table, from which aircraft go once they are silent.
    replay(server, recording, "--start=12:00", "--end=12:00", "--ttl=0.1")
    server.await_metric("expired_total", len(last_reports(recording, 12 * 60, 12 * 60)))
    page.expect(lambda: shown(page), (["0", "–", "–"], [], []))


def test_a_page_whose_origin_is_not_allowed_is_told_the_flag(sandbox, site, page):
    other = sandbox.serve().http_address
    reason = page.script(
        """const { connect } = await import("livegrid");
        const grid = connect(arguments[0], { patienceMs: 1, silenceMs: 100_000 });
        return grid.sql("show tables").catch((e) => e.message).finally(() => grid.close())""",
        other,
    )
    assert reason.endswith(f"or was started without --allow-origin http://{site}")


def test_a_file_that_cannot_be_read_leaves_the_table_alone(server):
    server.sql("create table aircraft (id int64 primary key); insert into aircraft values (1)")
    result = replay(server, server.sandbox.file("plain.json", "[1]"), status=1)
    assert result.stderr.startswith("error: Not a gzipped file")
    assert server.sql("select * from aircraft") == [{"id": 1}]
