#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/live_table.h"

namespace livegrid::cli {

// Live tables that share a canvas between a headline and a footer.
class Dashboard {
 public:
  // The table lives as long as the dashboard. It stands below the last one, or with `beside` to its
  // right while the canvas is wide enough.
  LiveTable& Add(std::string_view query, std::string_view title = "", bool beside = false);
  const std::deque<LiveTable>& tables() const { return tables_; }

  // Printable text. An empty headline takes no room.
  void SetHeadline(std::string headline);
  void SetFooter(std::vector<std::string> footer);

  bool NeedsDrawing() const;
  // At most `canvas.height` lines, with the footer right below the tables.
  std::vector<std::string> Draw(const Canvas& canvas, Time now);

 private:
  struct Place {
    bool beside = false;
    size_t most_rows = 1;  // That it has had: the layout does not follow every remove.
  };
  // Tables that stand side by side.
  struct Band {
    size_t first = 0;
    size_t end = 0;
    size_t lines_above_rows = 0;
    size_t wanted_rows = 0;
    size_t rows = 1;
  };

  std::vector<std::string> DrawOnce(const Canvas& canvas, Time now);
  // As many as fit, each with its share of the rows.
  std::vector<Band> Arrange(size_t width, size_t height);
  Band BandFrom(size_t first, size_t width);
  void DrawBand(const Band& band, const Canvas& canvas, Time now, std::vector<std::string>& lines);
  size_t TotalWidth() const;

  std::deque<LiveTable> tables_;
  std::vector<Place> places_;  // Of each table.
  size_t drawn_tables_ = 0;
  std::string headline_;
  std::vector<std::string> footer_;
  bool changed_ = true;
};

}  // namespace livegrid::cli
