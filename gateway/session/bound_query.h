// A subscription's query, and its binding: what ties a resume token to that query, that table and
// the rows of it that the user may read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/query/sql.h"
#include "gateway/access/rights.h"

namespace livegrid::gateway {

struct Binding {
  static constexpr uint16_t kVersion = 1;

  uint16_t version = kVersion;
  uint16_t columns = 0;  // That the table had when the subscription started, which fixes `*`.
  TableId table{};
  // A hash of the text and the parameters, its low bits mixed with the signatures of the native
  // functions that it calls.
  uint64_t query = 0;
  uint64_t rule = 0;  // The hash of the read rule.

  // Whatever its functions were.
  bool IsOf(std::string_view text, std::span<const Value> parameters) const;

  std::string Encode() const;
  // Nothing unless it is a binding of this version.
  static std::optional<Binding> Decode(std::string_view bytes);

  bool operator==(const Binding&) const = default;
};

struct BoundQuery {
  SelectPlan plan;
  Binding binding;
};

// With `earlier`, `*` leaves out the columns that its table has gained since, and they hide no
// name. The plan's condition includes the read rule, so nothing after it sees a hidden row.
absl::StatusOr<BoundQuery> BindQuery(std::string_view query, Arguments arguments,
                                     const Catalogue& catalogue,
                                     const std::optional<Binding>& earlier,
                                     const Rights& rights = {});

// About what it takes to keep them.
size_t BytesOfQuery(std::string_view text, std::span<const Value> parameters);

}  // namespace livegrid::gateway
