#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <span>
#include <vector>

#include "gateway/delivery/delivery.h"
#include "gateway/results/result_reader.h"

namespace livegrid::gateway {

using Readers = absl::btree_map<Subscription::Key, ResultReader*>;

// The events of results on their way to their readers. A result has only a few in a pass, so those
// of all results whose rows have the same types are delivered as one batch.
class GatheredEvents {
 public:
  explicit GatheredEvents(Delivery& delivery) : delivery_(delivery) {}

  // Each reader gets every event, unless it has stopped reading `result` by then. None may be
  // destroyed before the next Deliver.
  void Add(const SharedResult& result, const Readers& readers, const Changes& rows,
           std::span<const EventKind> events);
  void Deliver();

 private:
  struct Addressee {
    ResultReader* reader = nullptr;
    const SharedResult* result = nullptr;
  };
  // The rows and the addressees of one Add. Each starts where the previous one ends.
  struct Part {
    uint32_t rows_end = 0;
    uint32_t addressees_end = 0;
  };
  struct Bundle {
    std::vector<Column> after;
    std::vector<Column> before;
    std::vector<ChangeKind> kinds;
    std::vector<EventKind> events;
    std::vector<Addressee> addressees;
    std::vector<Part> parts;
  };

  Bundle& BundleFor(std::span<const ColumnView> columns);
  void Deliver(Bundle& bundle);
  static size_t BytesOf(const Bundle& bundle);
  static void Clear(Bundle& bundle);

  Delivery& delivery_;
  std::vector<Bundle> bundles_;
  std::vector<Match> matches_;
};

}  // namespace livegrid::gateway
