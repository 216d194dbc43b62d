#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <memory>

#include "lvc-node/node_context.h"
#include "lvc-node/replica/replicas.h"

namespace livegrid::node {

// A scan keeps the old values of the rows that change before it has read them, so each client that
// stops in mid-snapshot could cost a copy of the table. This takes away the slowest.
class SlowScans {
 public:
  class Scan {
   public:
    // How long it has waited for its reader: in all, and since its last page.
    virtual Duration Waited() const = 0;
    virtual Duration Silence() const = 0;
    virtual size_t HeldBytes() const = 0;
    // Frees its rows. Its reader hears `cause` later.
    virtual void TakeAway(const absl::Status& cause) = 0;

   protected:
    ~Scan() = default;
  };

  // Keeps a scan under watch while it lives, which may be longer than the SlowScans does.
  class Entry {
   public:
    Entry(SlowScans& all, Scan& scan);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { scans_->erase(serial_); }

   private:
    std::shared_ptr<absl::btree_map<uint64_t, Scan*>> scans_;
    uint64_t serial_;
  };

  SlowScans(const NodeContext& context, const Replicas& replicas)
      : context_(context), replicas_(replicas) {}

  bool empty() const { return scans_->empty(); }

 private:
  using Scans = absl::btree_map<uint64_t, Scan*>;

  void LookSoon();
  void Look();
  size_t TableBytes() const;

  const NodeContext& context_;
  const Replicas& replicas_;
  std::shared_ptr<Scans> scans_ = std::make_shared<Scans>();
  uint64_t last_serial_ = 0;
  bool will_look_ = false;
  Trigger look_{context_.loop, [this] { Look(); }};
};

}  // namespace livegrid::node
