#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/shown_columns.h"
#include "cli/output/styled_line.h"
#include "cli/process/output.h"
#include "client/cpp/live_copy.h"
#include "common/base/executor.h"

namespace livegrid::cli {

// A live copy that draws its first rows in the result's order. It marks what changed by comparing
// one drawing with the last, so an event costs no more than it does any copy.
class LiveTable final : public client::LiveCopy {
 public:
  // Either may be empty, and is then not shown.
  LiveTable(std::string_view query, std::string_view title);

  // The state with the title, the query, and the column names.
  size_t lines_above_rows() const { return query_.empty() ? 2 : 3; }
  // What it takes to cut none of the values that it has drawn.
  size_t width() const;

  // At most `canvas.height` lines, which must leave room for a row.
  std::vector<StyledLine> Draw(const Canvas& canvas, Time now);
  // Whether drawing again could give other lines.
  bool NeedsDrawing() const { return changed_ || state() != drawn_state_ || fades_at_ > drawn_at_; }
  // The whole copy as a plain table, in order.
  void PrintAll(Output& output) const;

  void OnStarted(const ResultLayout& layout) override;
  void OnRow(const RowEvent& event) override;
  void OnTotal(uint64_t rows) override;
  void OnStale(const absl::Status& reason) override;
  void OnReset(const absl::Status& reason) override;

 private:
  struct Cell {
    Value value;
    std::string text;
    std::string_view mark;  // A style.
    Time marked_until;
  };
  struct DrawnRow {
    std::vector<Cell> cells;
    Time new_until;
  };

  std::string KeyOf(size_t row) const;
  DrawnRow Compare(size_t row, const std::string& key, Time now);
  std::vector<size_t> FittedWidths(size_t width) const;
  StyledLine StateLine(const Canvas& canvas, size_t rows_shown) const;
  StyledLine RowLine(const Canvas& canvas, const DrawnRow& row, std::span<const size_t> widths,
                     Time now) const;

  std::string query_;
  std::string title_;
  std::string stale_reason_;
  ShownColumns shown_;
  uint64_t changes_ = 0;  // Since the snapshot.
  bool changed_ = true;

  absl::flat_hash_map<std::string, DrawnRow> drawn_;  // By encoded key.
  std::vector<size_t> widths_;                        // They only grow, so columns stay put.
  State drawn_state_ = State::kLoading;
  Time drawn_at_;
  Time fades_at_;  // When the last mark goes.
};

}  // namespace livegrid::cli
