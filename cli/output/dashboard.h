#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/live_table.h"

namespace livegrid::cli {

// Live tables one above another, sharing a canvas between a headline and a footer.
class Dashboard {
 public:
  // The table lives as long as the dashboard.
  LiveTable& Add(std::string_view query, std::string_view caption = "");
  const std::deque<LiveTable>& tables() const { return tables_; }

  // Printable text. An empty headline takes no room.
  void SetHeadline(std::string headline);
  void SetFooter(std::vector<std::string> footer);

  bool NeedsDrawing() const;
  // At most `canvas.height` lines, with the footer right below the tables.
  std::vector<std::string> Draw(const Canvas& canvas, Time now);

 private:
  // How many rows each of the first tables may show, for as many as fit in `height` lines.
  std::vector<size_t> ShareRows(size_t height);

  std::deque<LiveTable> tables_;
  std::vector<size_t> most_rows_;  // That each has had: the layout does not follow every remove.
  size_t drawn_tables_ = 0;
  std::string headline_;
  std::vector<std::string> footer_;
  bool changed_ = true;
};

}  // namespace livegrid::cli
