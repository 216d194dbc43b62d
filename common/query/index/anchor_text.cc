#include "common/query/index/anchor_text.h"

#include <fmt/format.h>

#include <bit>
#include <limits>

#include "common/data/value_text.h"
#include "common/query/expression_text.h"
#include "common/query/index/anchor_choice.h"
#include "common/query/index/anchor_table.h"
#include "common/query/index/bands.h"
#include "common/query/index/order_key.h"

namespace livegrid {
namespace {

constexpr size_t kShownBranches = 16;

class Describer {
 public:
  Describer(const Anchors& anchors, std::span<const std::string> columns)
      : anchors_(anchors), columns_(columns) {}

  std::string Describe(const AnchorChoice& choice) const {
    if (choice.points.empty()) return Filter(choice);
    std::vector<std::string> lists;
    lists.reserve(choice.points.size());
    for (const Anchors::Points* points : choice.points) lists.push_back(Points(*points));
    return fmt::format("points: {}{}", fmt::join(lists, " AND "),
                       choice.has_filter() ? "; if crowded, " + Filter(choice) : "");
  }

 private:
  std::string Name(size_t subject) const {
    return ExpressionText(anchors_.subjects[subject].expression, columns_);
  }
  DataType TypeOf(size_t subject) const { return anchors_.subjects[subject].expression.type(); }

  std::string Points(const Anchors::Points& points) const {
    const ColumnView values = points.values->view();
    const std::string name = Name(points.subject);
    if (values.size != 1) return fmt::format("{} IN ({})", name, ValuesText(values));
    return fmt::format("{} {} {}", name, values.IsNull(0) ? "IS" : "=", ValuesText(values));
  }

  std::string Filter(const AnchorChoice& choice) const {
    if (choice.interval == nullptr) {
      std::vector<std::string> quoted;
      quoted.reserve(choice.substrings.size());
      for (const std::string_view text : choice.substrings) {
        quoted.push_back(QuoteValue(std::string(text)));
      }
      return fmt::format("substring: {} contains {}", Name(choice.text_subject),
                         fmt::join(quoted, " and "));
    }
    if (choice.across == nullptr) return "interval: " + Interval(*choice.interval);
    return fmt::format("box: {} AND {}", Interval(*choice.interval), Interval(*choice.across));
  }

  std::string Interval(const Anchors::Interval& interval) const {
    const std::string name = Name(interval.subject);
    const DataType type = TypeOf(interval.subject);
    const auto text = [&](uint64_t key) { return QuoteValue(ValueOfOrderKey(key, type)); };
    const uint64_t open_bits = interval.high ^ interval.low;
    if (type.is_text() && interval.bounded() && (interval.low & open_bits) == 0 &&
        std::has_single_bit(open_bits + 1) && std::popcount(open_bits) % 8 == 0) {
      return fmt::format("{} starts with {}", name, text(interval.low));
    }
    if (interval.bounded()) {
      return fmt::format("{} BETWEEN {} AND {}", name, text(interval.low), text(interval.high));
    }
    const bool open_above = interval.high == std::numeric_limits<uint64_t>::max();
    return fmt::format("{} {} {}", name,
                       open_above ? ">=" : "<=", text(open_above ? interval.low : interval.high));
  }

  const Anchors& anchors_;
  std::span<const std::string> columns_;
};

}  // namespace

std::vector<std::string> DescribeAnchors(const Expression& condition,
                                         std::span<const std::string> columns) {
  const Anchors anchors = FindAnchors(condition);
  if (anchors.branches.empty()) return {"none needed: no row can match"};
  const std::optional<std::vector<AnchorChoice>> choices = AnchorTable().Choose(condition, anchors);
  if (!choices) {
    return {FindBands(condition.code).empty()
                ? "none: every change is verified"
                : "none: every change is verified, or sifted if many queries have this shape"};
  }
  std::vector<std::string> lines;
  for (const AnchorChoice& choice : *choices) {
    if (lines.size() == kShownBranches) {
      lines.push_back(fmt::format("and {} more", choices->size() - kShownBranches));
      break;
    }
    lines.push_back(Describer(anchors, columns).Describe(choice));
  }
  return lines;
}

}  // namespace livegrid
