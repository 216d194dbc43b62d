"""The parts of `./dev bench`: what each runs, which figures it shows, and their targets."""

from bench.files import load_and_subscribe, redis_pipe
from bench.results import EVERY_FIGURE, Line, Part
from bench.runs import Run, livegrid, micro, nats, redis, replay

RATE = "changes_per_second"
EVENTS = "events_per_second"
CPU = "server_cpu_ns_per_change"
ALLOCATIONS = "server_allocations_per_change"
MEMORY = "server_resident_mib"

FEW = 3  # Rounds of a long run.


def throughput(run: Run, at_least: float | None = None) -> list[Line]:
    return [Line(run, RATE, at_least=at_least), Line(run, "events_per_change"), Line(run, CPU)]


def shown(run: Run, *figures: str) -> list[Line]:
    return [Line(run, figure) for figure in figures]


ORDERS = livegrid("orders")
NATS = nats("nats")
REDIS = redis("redis")
REDIS_UNSYNCED = redis("redis", sync=False)
PACED = livegrid("orders --rate 100000")
NATS_PACED = nats("nats --rate 100000")
FANOUT = livegrid("fanout --rows 10000")
NATS_FANOUT = nats("nats-fanout --rows 10000")
FILE_CHANGES = 1_500_000
LOAD = load_and_subscribe(FILE_CHANGES)
PIPE = redis_pipe(FILE_CHANGES, publish=True)
PIPE_HSET = redis_pipe(FILE_CHANGES, publish=False)
ZIPF = livegrid("orders --zipf")
STORM = livegrid("storm")
NOISY = livegrid("noisy", merges=True)  # Its stopped readers do.
FAILOVER = livegrid("failover", timed=False)
FORMULA_PACED = livegrid("processor --part formula --rate 50000")
ROWS = livegrid("memory", 1, timed=False)
SUBSCRIPTIONS = livegrid("subscriptions", 1, timed=False)
RESTART = livegrid("restart")
BITSTAMP = replay("bitstamp/orders.csv.xz", "--removes action=deleted")

CURVE = {
    0: livegrid("orders --queries 0"),
    100: livegrid("orders --queries 100"),
    1000: livegrid("orders --queries 1000"),
    10_000: ORDERS,
    100_000: livegrid("orders --queries 100000"),
    1_000_000: livegrid("orders --queries 1000000", FEW),
}
SHAPES = ["ranges --wide", "hot", "lists", "orders --columns 50", "orders --churn 1000"]
SIZES = ["orders --rows 1000000", "orders --rows 10000000", "orders --connections 10000"]

PARTS = {
    "orders": Part(
        "flat out under 10,000 queries, beside NATS and Redis",
        [
            *throughput(ORDERS, 1_000_000),
            Line(ORDERS, ALLOCATIONS, at_most=0.1),
            Line(NATS, RATE),
            Line(REDIS, RATE),
            Line(REDIS_UNSYNCED, RATE),
            Line(ORDERS, RATE, over=NATS, at_least=2),
            Line(ORDERS, RATE, over=REDIS, at_least=10),
        ],
    ),
    "latency": Part(
        "100,000 changes a second, beside NATS",
        [
            Line(PACED, "p50_ms"),
            Line(PACED, "p99_ms", at_most=5),
            Line(PACED, "server_cores_used", at_most=0.5),
            Line(PACED, ALLOCATIONS, at_most=0.1),
            *shown(NATS_PACED, "p50_ms", "p99_ms"),
            Line(PACED, "p99_ms", over=NATS_PACED, at_most=1),
        ],
    ),
    "fanout": Part(
        "1,000 connections with the same 100 symbols, beside NATS",
        [
            Line(FANOUT, EVENTS, at_least=5_000_000),
            Line(NATS_FANOUT, EVENTS),
            Line(FANOUT, EVENTS, over=NATS_FANOUT, at_least=3),
        ],
    ),
    "files": Part(
        "a file of 1.5M changes to JSON Lines, beside a synced Redis",
        [
            *shown(LOAD, "seconds", RATE, "events_per_change"),
            *shown(PIPE, "seconds", RATE),
            *shown(PIPE_HSET, "seconds", RATE),
            Line(LOAD, RATE, over=PIPE, at_least=5),
            Line(LOAD, RATE, over=PIPE_HSET),
        ],
    ),
    "queries": Part("100,000 queries", throughput(CURVE[100_000], 500_000)),
    "zipf": Part(
        "skewed symbols and rows",
        [*throughput(ZIPF, 500_000), Line(ZIPF, EVENTS, at_least=5_000_000)],
        one_target_is_enough=True,
    ),
    "ranges": Part("narrow ranges of price", throughput(livegrid("ranges"), 500_000)),
    "unanchored": Part(
        "queries that no index narrows", throughput(livegrid("unanchored"), 100_000)
    ),
    "leaderboard": Part("windows and sums", throughput(livegrid("leaderboard"), 300_000)),
    "shapes": Part(
        "wide ranges, a hot row, long lists, wide rows, and subscriptions that come and go",
        [line for shape in SHAPES for line in shown(livegrid(shape, FEW), RATE, EVENTS, CPU)],
    ),
    "storm": Part(
        "10,000 subscriptions at once on 1M rows, under writes",
        [
            Line(STORM, "seconds_until_live", at_most=5),
            *shown(STORM, "write_p99_ms_before", "write_p99_ms_during"),
            Line(STORM, "write_p99_ms_during", over="write_p99_ms_before", at_most=2),
        ],
    ),
    "noisy": Part(
        "a healthy subscriber beside stopped readers, ruinous queries and a flood",
        [*shown(NOISY, "calm_p99_ms", "p99_ms"), Line(NOISY, "p99_ratio", at_most=2)],
    ),
    "cluster": Part("three nodes and two gateways", throughput(livegrid("cluster"), 300_000)),
    "failover": Part(
        "how long writes stall while nodes move and die",
        [
            Line(FAILOVER, "stall_undisturbed_ms"),
            Line(FAILOVER, "stall_planned_ms", at_most=200),
            Line(FAILOVER, "stall_sigkill_ms", at_most=4000),
        ],
    ),
    "processor": Part(
        "a formula and the matcher",
        [
            Line(livegrid("processor --part formula"), f"formula_{RATE}", at_least=200_000),
            Line(FORMULA_PACED, "formula_p50_ms"),
            Line(FORMULA_PACED, "formula_p99_ms", at_most=10),
            Line(
                livegrid("processor --part matcher"), "matcher_orders_per_second", at_least=50_000
            ),
        ],
    ),
    "memory": Part(
        "resident bytes a row and a subscription",
        [
            Line(ROWS, "bytes_per_row", at_most=80),
            Line(ROWS, "churn_growth_bytes_per_row"),
            Line(SUBSCRIPTIONS, "bytes_per_subscription", at_most=1000),
        ],
    ),
    "restart": Part(
        "until a server with 10M rows answers",
        [
            Line(RESTART, "seconds_after_stop", at_most=5),
            Line(RESTART, "seconds_after_kill", at_most=5),
        ],
    ),
    "sizes": Part(
        "1M and 10M rows, and 10,000 connections",
        [line for size in SIZES for line in shown(livegrid(size, FEW), RATE, EVENTS, CPU, MEMORY)],
    ),
    "replay": Part("a recorded feed of orders", throughput(BITSTAMP)),
    "curve": Part(
        "from no subscriptions to 1M, as a chart",
        [line for run in CURVE.values() for line in throughput(run)],
    ),
    "micro": Part("matching, applying and encoding alone", [Line(micro(0.2), EVERY_FIGURE)]),
}
