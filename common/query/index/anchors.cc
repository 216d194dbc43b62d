#include "common/query/index/anchors.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace livegrid {
namespace {

using Branch = Anchors::Branch;
using Branches = std::vector<Branch>;

// Distributing AND over OR multiplies branches, so it stops here.
constexpr size_t kMaxProduct = 16;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

Branches Anything() { return Branches(1); }

uint64_t OrderKeyOfDouble(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

// The comparison that holds when the operands change sides.
Opcode Mirrored(Opcode opcode) {
  if (opcode == Opcode::kLess) return Opcode::kGreater;
  if (opcode == Opcode::kGreater) return Opcode::kLess;
  if (opcode == Opcode::kLessEqual) return Opcode::kGreaterEqual;
  if (opcode == Opcode::kGreaterEqual) return Opcode::kLessEqual;
  return opcode;
}

// The comparison that is TRUE where this one is FALSE.
Opcode Negated(Opcode opcode) {
  if (opcode == Opcode::kLess) return Opcode::kGreaterEqual;
  if (opcode == Opcode::kGreater) return Opcode::kLessEqual;
  if (opcode == Opcode::kLessEqual) return Opcode::kGreater;
  if (opcode == Opcode::kGreaterEqual) return Opcode::kLess;
  return opcode == Opcode::kEqual ? Opcode::kNotEqual : Opcode::kEqual;
}

void Narrow(Branch& branch, const Branch& more) {
  for (const Anchors::Points& points : more.points) {
    const auto held = std::ranges::find(branch.points, points.subject, &Anchors::Points::subject);
    if (held == branch.points.end()) {
      branch.points.push_back(points);
    } else if (points.values->size() < held->values->size()) {
      *held = points;
    }
  }
  for (const Anchors::Interval& interval : more.intervals) {
    const auto held =
        std::ranges::find(branch.intervals, interval.subject, &Anchors::Interval::subject);
    if (held == branch.intervals.end()) {
      branch.intervals.push_back(interval);
    } else {
      held->low = std::max(held->low, interval.low);
      held->high = std::min(held->high, interval.high);
    }
  }
}

Branches Intersect(std::vector<Branches> parts) {
  std::ranges::stable_sort(parts, {}, &Branches::size);
  Branches result = Anything();
  for (const Branches& part : parts) {
    if (part.size() == 1) {
      for (Branch& branch : result) Narrow(branch, part.front());
      continue;
    }
    const bool has_no_points = result.size() == 1 && result.front().points.empty();
    if (result.size() * part.size() > kMaxProduct && !has_no_points) continue;
    Branches product;
    for (const Branch& left : result) {
      for (const Branch& right : part) Narrow(product.emplace_back(left), right);
    }
    result = std::move(product);
  }
  std::erase_if(result, [](const Branch& branch) {
    return std::ranges::any_of(branch.intervals, [](const auto& i) { return i.low > i.high; });
  });
  return result;
}

// `a = 1 OR a = 2` becomes one branch with two points.
Branches Unite(std::vector<Branches> parts) {
  Branches result;
  absl::flat_hash_map<size_t, Column*> lists;
  for (Branches& part : parts) {
    for (Branch& branch : part) {
      if (branch.unconstrained()) return Anything();
      if (branch.points.size() == 1 && branch.intervals.empty()) {
        Anchors::Points& points = branch.points.front();
        Column*& list = lists[points.subject];
        if (list != nullptr) {
          list->AppendAll(points.values->view());
          continue;
        }
        points.values = std::make_shared<Column>(*points.values);
        list = points.values.get();
      }
      result.push_back(std::move(branch));
    }
  }
  return result;
}

class Analysis {
 public:
  explicit Analysis(const Expression& condition) : condition_(condition) {}

  Anchors Run() && {
    anchors_.branches = Where(condition_.root(), true);
    return std::move(anchors_);
  }

 private:
  // The rows on which `term` is `wanted`; NULL is neither TRUE nor FALSE.
  Branches Where(Term term, bool wanted) {
    while (condition_.code[term].opcode == Opcode::kNot) {
      term = condition_.code[term].a;
      wanted = !wanted;
    }
    const Instruction& step = condition_.code[term];
    switch (step.opcode) {
      case Opcode::kAnd:
      case Opcode::kOr:
        return Chain(term, wanted);
      case Opcode::kConstant:
        return condition_.constants[step.a] == Value(wanted) ? Anything() : Branches();
      case Opcode::kColumn:
        return PointsOf(term, OneValue(kBoolType, wanted).view());
      case Opcode::kIsNull:
        return wanted ? PointsOf(step.a, OneValue(TypeAt(step.a), Null()).view()) : Anything();
      case Opcode::kIn:
        return wanted ? PointsOf(step.a, condition_.sets[step.b]->values()) : Anything();
      case Opcode::kEqual:
      case Opcode::kNotEqual:
      case Opcode::kLess:
      case Opcode::kLessEqual:
      case Opcode::kGreater:
      case Opcode::kGreaterEqual:
        return Comparison(wanted ? step.opcode : Negated(step.opcode), step.a, step.b);
      default:
        return Anything();
    }
  }

  // A run of one operator may be thousands long, so it is flattened without recursion.
  Branches Chain(Term top, bool wanted) {
    const Opcode opcode = condition_.code[top].opcode;
    std::vector<Branches> parts;
    for (std::vector<Term> pending = {top}; !pending.empty();) {
      const Term term = pending.back();
      pending.pop_back();
      if (const Instruction& step = condition_.code[term]; step.opcode == opcode) {
        pending.insert(pending.end(), {step.b, step.a});
      } else {
        parts.push_back(Where(term, wanted));
      }
    }
    return (opcode == Opcode::kAnd) == wanted ? Intersect(std::move(parts))
                                              : Unite(std::move(parts));
  }

  Branches Comparison(Opcode opcode, Term subject, Term constant) {
    if (condition_.code[constant].opcode != Opcode::kConstant) {
      std::swap(subject, constant);
      opcode = Mirrored(opcode);
    }
    const Instruction& step = condition_.code[constant];
    if (step.opcode != Opcode::kConstant) return Anything();
    if (IsNull(condition_.constants[step.a])) return {};
    const DataType type = TypeAt(subject);
    if (opcode == Opcode::kNotEqual || type.kind != step.type.kind ||
        type.scale != step.type.scale) {
      return Anything();
    }
    const Column value = OneValue(type, condition_.constants[step.a]);
    if (opcode == Opcode::kEqual) return PointsOf(subject, value.view());

    Anchors::Interval interval{SubjectOf(subject)};
    const uint64_t key = OrderKey(value.view(), 0);
    const bool exact = !type.is_text() && !type.is_decimal();
    if (opcode == Opcode::kLess || opcode == Opcode::kLessEqual) {
      interval.high = exact && opcode == Opcode::kLess && key != interval.low ? key - 1 : key;
    } else {
      interval.low = exact && opcode == Opcode::kGreater && key != interval.high ? key + 1 : key;
    }
    return {Branch{.intervals = {interval}}};
  }

  Branches PointsOf(Term subject, const ColumnView& values) {
    auto column = std::make_shared<Column>(TypeAt(subject));
    column->AppendAll(values);
    return {Branch{.points = {{SubjectOf(subject), std::move(column)}}}};
  }

  size_t SubjectOf(Term term) {
    if (const auto known = by_term_.find(term); known != by_term_.end()) return known->second;
    Expression expression = condition_.Slice(term);
    const auto [entry, is_new] =
        by_fingerprint_.emplace(expression.Fingerprint(), anchors_.subjects.size());
    if (is_new) anchors_.subjects.push_back({std::move(expression), entry->first});
    return by_term_[term] = entry->second;
  }

  DataType TypeAt(Term term) const { return condition_.code[term].type; }

  static Column OneValue(DataType type, const Value& value) {
    Column column(type);
    column.AppendValue(value);
    return column;
  }

  const Expression& condition_;
  Anchors anchors_;
  absl::flat_hash_map<Term, size_t> by_term_;
  absl::flat_hash_map<std::string, size_t> by_fingerprint_;
};

const Column* PointsOfColumn(const Anchors& anchors, const Branch& branch, ColumnIndex column) {
  for (const Anchors::Points& points : branch.points) {
    const Expression& subject = anchors.subjects[points.subject].expression;
    if (subject.is_column() && subject.code.back().a == column) return points.values.get();
  }
  return nullptr;
}

}  // namespace

uint64_t OrderKey(const ColumnView& column, size_t row) {
  if (column.type.is_text()) {
    const std::string_view text = column.Text(row).substr(0, 8);
    uint64_t prefix = 0;
    std::ranges::copy(text, reinterpret_cast<char*>(&prefix));
    return __builtin_bswap64(prefix);
  }
  if (column.type.is_decimal()) {
    return OrderKeyOfDouble(static_cast<double>(column.DecimalAt(row).unscaled));
  }
  if (column.type.kind == TypeKind::kDouble) return OrderKeyOfDouble(column.Double(row));
  return column.words[row] ^ kSignBit;
}

Anchors FindAnchors(const Expression& condition) { return Analysis(condition).Run(); }

std::optional<std::vector<Column>> PinnedValues(const Expression& condition, const Schema& table,
                                                std::span<const ColumnIndex> columns,
                                                size_t max_rows) {
  std::vector<Column> pinned;
  for (const ColumnIndex column : columns) pinned.emplace_back(table.columns[column].type);
  const Anchors anchors = FindAnchors(condition);
  for (const Branch& branch : anchors.branches) {
    std::vector<ColumnView> lists;
    size_t combinations = 1;
    for (const ColumnIndex column : columns) {
      const Column* values = PointsOfColumn(anchors, branch, column);
      if (values == nullptr) return std::nullopt;
      lists.push_back(values->view());
      combinations *= values->size();
      if (pinned.front().size() + combinations > max_rows) return std::nullopt;
    }
    std::vector<size_t> rows(lists.size());
    for (size_t combination = 0; combination < combinations; ++combination) {
      bool has_null = false;
      for (size_t i = 0, rest = combination; i < lists.size(); rest /= lists[i++].size) {
        rows[i] = rest % lists[i].size;
        has_null |= lists[i].IsNull(rows[i]);
      }
      if (has_null) continue;  // No key is NULL.
      for (size_t i = 0; i < lists.size(); ++i) pinned[i].Append(lists[i], rows[i]);
    }
  }
  return pinned;
}

}  // namespace livegrid
