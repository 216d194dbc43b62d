#include "cli/output/dashboard.h"

#include <algorithm>

namespace livegrid::cli {
namespace {

// A table's lines other than its rows, with the blank one after it.
constexpr size_t kTableOverhead = LiveTable::kLinesAboveRows + 1;

}  // namespace

LiveTable& Dashboard::Add(std::string_view query, std::string_view caption) {
  most_rows_.push_back(1);
  return tables_.emplace_back(query, caption);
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
  std::vector<std::string> lines;
  if (!headline_.empty()) lines = {StyledLine(canvas).Add(headline_, style::kBold).text(), ""};
  const size_t taken = lines.size() + footer_.size();
  const std::vector<size_t> shares = ShareRows(canvas.height - std::min(taken, canvas.height));
  for (size_t i = 0; i < shares.size(); ++i) {
    Canvas part = canvas;
    part.height = LiveTable::kLinesAboveRows + shares[i];
    const size_t end = lines.size() + part.height + 1;
    tables_[i].Draw(part, now, lines);
    lines.resize(end);
  }
  if (shares.size() < tables_.size()) {
    if (!shares.empty()) lines.pop_back();
    const std::string note = fmt::format("{} of {} queries fit in this window", shares.size(),
                                         WithCommas(tables_.size()));
    lines.push_back(StyledLine(canvas).Add(note, style::kNotable).text());
  }
  for (const std::string& text : footer_) {
    lines.push_back(StyledLine(canvas).Add(text, style::kDim).text());
  }
  if (lines.size() > canvas.height) lines.resize(canvas.height);
  drawn_tables_ = shares.size();
  changed_ = false;
  return lines;
}

std::vector<size_t> Dashboard::ShareRows(size_t height) {
  std::vector<size_t> shares(std::min(tables_.size(), height / (kTableOverhead + 1)), 1);
  size_t spare = height - (shares.size() * (kTableOverhead + 1));
  for (size_t before = 0; spare != before;) {
    before = spare;
    for (size_t i = 0; i < shares.size() && spare > 0; ++i) {
      most_rows_[i] = std::max(most_rows_[i], tables_[i].size());
      if (shares[i] == most_rows_[i]) continue;
      ++shares[i];
      --spare;
    }
  }
  return shares;
}

}  // namespace livegrid::cli
