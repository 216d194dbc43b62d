import pytest

import includes


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("gateway/feed/feed.cc", '"common/api/bus.h"'),
        ("processor/host/host.cc", '"client/cpp/client.h"'),
        ("cli/serve/serve.cc", '"lvc-node/adapters/disk_journal.h"'),
        ("examples/cpp/example.cc", '"client/cpp/adapters/client.h"'),
        ("common/base/status.h", "<absl/status/status.h>"),
        ("common/wire/grpc/loop.cc", "<grpcpp/grpcpp.h>"),
        ("lvc-node/adapters/journal.cc", "<boost/asio.hpp>"),
        ("client/cpp/adapters/channel.cc", '"livegrid/v1/grid.grpc.pb.h"'),
        ("tests/gateway/door_test.cc", "<grpcpp/grpcpp.h>"),
        ("tests/gateway/door_test.cc", '"lvc-node/node.h"'),
        ("processor/sdk/livegrid/row.h", "<livegrid/detail/cells.h>"),
        ("processor/sdk/livegrid/row.h", "<string_view>"),
        ("processor/plugins/matcher/matcher.cc", '"processor/plugins/matcher/book.h"'),
    ],
)
def test_allows(path, target):
    assert includes.check(path, f"#include {target}\n") == []


@pytest.mark.parametrize(
    ("path", "target", "rule"),
    [
        ("common/api/bus.h", '"gateway/gateway.h"', "common may not include gateway"),
        ("gateway/gateway.cc", '"lvc-node/node.h"', "gateway may not include lvc-node"),
        ("gateway/gateway.cc", "<lvc-node/node.h>", "gateway may not include lvc-node"),
        ("lvc-node/node.cc", '"client/cpp/client.h"', "lvc-node may not include client"),
        ("cli/main.cc", '"tests/support/simulator.h"', "cli may not include tests"),
        ("gateway/gateway.cc", '"common/../lvc-node/node.h"', "from the root"),
        ("gateway/gateway.cc", '"gateway.h"', "from the root"),
        ("gateway/gateway.cc", '"common/wire/grpc/loop.h"', "may include an adapter"),
        ("cli/main.cc", "<grpcpp/grpcpp.h>", "only adapters"),
        ("gateway/gateway.cc", '"livegrid/v1/grid.pb.h"', "only adapters"),
        ("common/data/value.h", "<google/protobuf/any.h>", "only adapters"),
        ("lvc-node/node.cc", "<boost/asio.hpp>", "only adapters"),
        ("lvc-node/node.cc", "<zmq.hpp>", "only adapters"),
        ("common/base/buffer.h", "<boost/asio.hpp>", "only adapters"),
        ("processor/sdk/livegrid/row.h", "<fmt/format.h>", "only the SDK"),
        ("processor/sdk/livegrid/row.h", '"processor/sdk/livegrid/types.h"', "only the SDK"),
        ("processor/plugins/matcher/matcher.cc", '"common/data/value.h"', "only the SDK"),
    ],
)
def test_refuses_and_names_the_line(path, target, rule):
    (finding,) = includes.check(path, f"// A comment.\n  # include {target}\n")
    assert finding.startswith(f"{path}:2: ")
    assert rule in finding
