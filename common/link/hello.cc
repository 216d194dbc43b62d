#include "common/link/hello.h"

namespace livegrid::link {

Buffer HelloMessage(GridId grid, NodeId wanted) {
  ByteWriter out;
  out.Put(Envelope{Kind::kHello, kProtocolVersion});
  out.Put(grid);
  out.Put(wanted);
  return out.Finish();
}

absl::Status CheckHello(const Received& hello, const ClusterMap& map, NodeId self) {
  if (hello.envelope.kind != Kind::kHello) return DataLoss("the caller did not start with a hello");
  if (hello.envelope.number != kProtocolVersion) {
    return FailedPrecondition("it speaks version {} of the protocol, and the caller version {}",
                              kProtocolVersion, hello.envelope.number);
  }
  ByteReader in(hello.body.view());
  const auto grid = in.Get<GridId>();
  const auto wanted = in.Get<NodeId>();
  if (!in.ok() || !in.rest().empty()) return DataLoss("the caller's hello has the wrong length");
  if (grid != map.grid) {
    return FailedPrecondition("the node there belongs to another grid ({:016x}, not {:016x})",
                              Raw(map.grid), Raw(grid));
  }
  if (wanted != self) {
    return FailedPrecondition("another node is there: {}, with id {}", map.Describe(self),
                              Raw(self));
  }
  return absl::OkStatus();
}

}  // namespace livegrid::link
