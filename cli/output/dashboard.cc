#include "cli/output/dashboard.h"

#include <algorithm>

namespace livegrid::cli {
namespace {

// Room for a state and a short title. Two such tables fill a window of 80 columns.
constexpr size_t kNarrowestTable = 39;
constexpr size_t kGutter = 2;

size_t WidthOf(const LiveTable& table) { return std::max(table.width(), kNarrowestTable); }

}  // namespace

LiveTable& Dashboard::Add(std::string_view query, std::string_view title, bool beside) {
  places_.push_back({.beside = beside});
  return tables_.emplace_back(query, title);
}

void Dashboard::SetHeadline(std::string headline) {
  headline_ = std::move(headline);
  changed_ = true;
}

void Dashboard::SetFooter(std::vector<std::string> footer) {
  footer_ = std::move(footer);
  changed_ = true;
}

bool Dashboard::NeedsDrawing() const {
  return changed_ ||
         std::ranges::any_of(tables_.begin(), tables_.begin() + static_cast<int>(drawn_tables_),
                             &LiveTable::NeedsDrawing);
}

std::vector<std::string> Dashboard::Draw(const Canvas& canvas, Time now) {
  // A table learns its width by being drawn, and the layout depends on that.
  while (true) {
    const size_t before = TotalWidth();
    std::vector<std::string> lines = DrawOnce(canvas, now);
    if (TotalWidth() == before) return lines;
  }
}

std::vector<std::string> Dashboard::DrawOnce(const Canvas& canvas, Time now) {
  std::vector<std::string> lines;
  if (!headline_.empty()) lines = {StyledLine(canvas).Add(headline_, style::kBold).text(), ""};
  const size_t taken = lines.size() + footer_.size();
  const std::vector<Band> bands =
      Arrange(canvas.width, canvas.height - std::min(taken, canvas.height));
  for (const Band& band : bands) DrawBand(band, canvas, now, lines);
  drawn_tables_ = bands.empty() ? 0 : bands.back().end;
  if (drawn_tables_ < tables_.size()) {
    if (!bands.empty()) lines.pop_back();
    const std::string note = fmt::format("{} of {} queries fit in this window", drawn_tables_,
                                         WithCommas(tables_.size()));
    lines.push_back(StyledLine(canvas).Add(note, style::kNotable).text());
  }
  for (const std::string& text : footer_) {
    lines.push_back(StyledLine(canvas).Add(text, style::kDim).text());
  }
  if (lines.size() > canvas.height) lines.resize(canvas.height);
  changed_ = false;
  return lines;
}

std::vector<Dashboard::Band> Dashboard::Arrange(size_t width, size_t height) {
  std::vector<Band> bands;
  size_t spare = height;
  for (size_t first = 0; first < tables_.size(); first = bands.back().end) {
    const Band band = BandFrom(first, width);
    const size_t least = band.lines_above_rows + band.rows + 1;  // With the blank line after it.
    if (least > spare) break;
    spare -= least;
    bands.push_back(band);
  }
  for (size_t before = 0; spare != before;) {
    before = spare;
    for (Band& band : bands) {
      if (spare == 0 || band.rows == band.wanted_rows) continue;
      ++band.rows;
      --spare;
    }
  }
  return bands;
}

Dashboard::Band Dashboard::BandFrom(size_t first, size_t width) {
  Band band{.first = first, .end = first};
  for (size_t used = 0; band.end < tables_.size(); ++band.end, used += kGutter) {
    const LiveTable& table = tables_[band.end];
    Place& place = places_[band.end];
    used += WidthOf(table);
    if (band.end > first && (!place.beside || used > width)) break;
    place.most_rows = std::max(place.most_rows, table.size());
    band.wanted_rows = std::max(band.wanted_rows, place.most_rows);
    band.lines_above_rows = std::max(band.lines_above_rows, table.lines_above_rows());
  }
  return band;
}

void Dashboard::DrawBand(const Band& band, const Canvas& canvas, Time now,
                         std::vector<std::string>& lines) {
  std::vector<std::string> drawn(band.lines_above_rows + band.rows);
  for (size_t i = band.first, left = 0; i < band.end; ++i) {
    const bool is_last = i + 1 == band.end;
    const Canvas part{is_last ? canvas.width - left : WidthOf(tables_[i]), drawn.size(),
                      canvas.styled};
    std::vector<StyledLine> own = tables_[i].Draw(part, now);
    own.resize(drawn.size(), StyledLine(part));
    for (size_t y = 0; y < own.size(); ++y) drawn[y] += own[y].padded() + std::string(kGutter, ' ');
    left += part.width + kGutter;
  }
  for (const std::string& line : drawn) {
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  lines.emplace_back();
}

size_t Dashboard::TotalWidth() const {
  size_t width = 0;
  for (const LiveTable& table : tables_) width += table.width();
  return width;
}

}  // namespace livegrid::cli
