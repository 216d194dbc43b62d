"""The folders v1, v2, ...: what each version of the formats left behind."""

import base64
import ctypes
import http.client
import json
import tarfile
from collections import Counter
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import livegrid
from calls import grpcurl
from harness import DEADLINE, json_lines, wait_until

# Their records are years old, and would be trimmed within a second.
KEEP_JOURNAL = ("--journal-age", "876000h")


class Version:
    def __init__(self, folder):
        self.folder = folder
        self.expected = json.loads((folder / "expected.json").read_text(), parse_float=Decimal)

    def __str__(self):
        return self.folder.name

    def unpack(self, name, data_dir):
        with tarfile.open(self.folder / f"{name}.tar.gz") as archive:
            archive.extractall(data_dir)
        return data_dir

    def etcd_keys(self):
        keys = json.loads((self.folder / "etcd.json").read_text())
        return {key: bytes.fromhex(value) for key, value in keys.items()}

    def follow(self, client, resume_file, **options):
        """Runs the version's subscription until it is live."""
        subscription = self.expected["subscription"]
        words = [subscription["query"], "--param", subscription["parameter"], "--until-live"]
        return client.run("subscribe", *words, "--resume-file", resume_file, **options)

    def url_arguments(self):
        """The same subscription, for /v1/subscribe."""
        subscription = self.expected["subscription"]
        return {"query": subscription["query"], "parameters": f"[{subscription['parameter']}]"}

    def take(self, client, resume_token):
        """The same in Python. Returns its events up to now, and its token."""
        subscription = self.expected["subscription"]
        with closing(livegrid.connect(client.address)) as grid:
            parameters = [subscription["parameter"]]
            events = grid.subscribe(subscription["query"], parameters, resume_token=resume_token)
            grid.barrier()
            return events.take()

    def send(self, client, attempt):
        """Sends a write as a client that was generated from this version's .proto files would."""
        request = {
            "statements": attempt["sql"],
            "attempt": {"writer": attempt["writer"], "number": 1},
        }
        words = ["-plaintext", "-protoset", self.folder / "api.binpb", "-d", json.dumps(request)]
        status = attempt["code"] and 64 + attempt["code"]
        method = "livegrid.v1.Grid/Sql"
        client.sandbox.run(*words, client.address, method, program=grpcurl(), status=status)


VERSIONS = [Version(path.parent) for path in sorted(Path(__file__).parent.glob("v*/expected.json"))]


def in_any_order(objects):
    def frozen(value):
        return tuple((k, frozen(v)) for k, v in value.items()) if isinstance(value, dict) else value

    return Counter(map(frozen, objects))


def await_tables(client, tables):
    """Views and expiry follow a little later."""

    def rows(name):
        return json_lines(client.run("sql", f"select * from {name}").stdout, parse_float=Decimal)

    for name, expected in tables.items():
        wait_until(
            lambda name=name, expected=expected: in_any_order(rows(name)) == in_any_order(expected),
            lambda name=name, expected=expected: f"{name} to hold {expected}, not {rows(name)}",
        )


def xxh3(data, seed=0):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    function.restype = ctypes.c_uint64
    return function(bytes(data), len(data), seed)


class Keys:
    """The keys of a cluster's etcd, through its JSON door."""

    def __init__(self, cluster):
        self._address = cluster.etcd_address
        wait_until(cluster.etcd[0].is_leader, "etcd")

    def _call(self, method, **fields):
        body = json.dumps({name: base64.b64encode(data).decode() for name, data in fields.items()})
        with closing(http.client.HTTPConnection(self._address, timeout=DEADLINE)) as connection:
            connection.request("POST", f"/v3/kv/{method}", body)
            response = connection.getresponse()
            assert response.status == 200, response.read()
            return json.load(response)

    def put(self, keys):
        for key, value in keys.items():
            self._call("put", key=key.encode(), value=value)

    def read(self):
        found = self._call("range", key=b"/", range_end=b"0").get("kvs", [])
        return {base64.b64decode(e["key"]).decode(): base64.b64decode(e["value"]) for e in found}


def without_members(keys):
    """They go with their processes' leases."""
    return {key: value for key, value in keys.items() if "/members/" not in key}
