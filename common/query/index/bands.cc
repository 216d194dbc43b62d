#include "common/query/index/bands.h"

#include <algorithm>
#include <tuple>

#include "common/query/functions/function.h"

namespace livegrid {
namespace {

// Each band costs every pair a little.
constexpr size_t kMaxBranches = 4;
constexpr size_t kMaxBands = 3;
// The analysis holds bands for every step, so this bounds its time and memory.
constexpr size_t kMaxSteps = 256;

bool IsClosed(const Band& band) { return band.low && band.high; }

void Narrow(std::vector<Band>& branch, const Band& band) {
  const auto opposite = std::ranges::find_if(branch, [&](const Band& held) {
    return held.terms == band.terms && !(held.low && band.low) && !(held.high && band.high);
  });
  if (opposite != branch.end()) {
    (band.low ? opposite->low : opposite->high) = band.low ? band.low : band.high;
  } else if (branch.size() < kMaxBands) {
    branch.push_back(band);
  } else if (IsClosed(band)) {
    const auto open = std::ranges::find_if_not(branch, IsClosed);
    if (open != branch.end()) *open = band;
  }
}

Bands Both(const Bands& a, const Bands& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  if (a.size() * b.size() > kMaxBranches) return AreClosed(b) ? b : a;
  Bands product;
  for (const std::vector<Band>& left : a) {
    for (const std::vector<Band>& right : b) {
      product.push_back(left);
      for (const Band& band : right) Narrow(product.back(), band);
    }
  }
  return product;
}

Bands Either(Bands a, const Bands& b) {
  if (a.empty() || b.empty() || a.size() + b.size() > kMaxBranches) return {};
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// lesser <= greater. Of its two forms it takes the one that starts with a plus, so that the two
// ends of a range have the same terms.
Bands InOrder(const Polynomial& lesser, const Polynomial& greater) {
  Polynomial difference = Sum(greater, Negated(lesser));
  std::ranges::sort(difference, {}, [](const Product& product) {
    return std::tie(product.of_row, product.constants);
  });
  const auto reads_row = [](const Product& product) { return !product.of_row.empty(); };
  const auto leading = std::ranges::find_if(difference, reads_row);
  if (leading == difference.end()) return {};
  const bool flipped = leading->negative;
  if (flipped) difference = Negated(std::move(difference));

  Band band;
  Polynomial bound;
  for (const auto& [negative, of_row, constants] : difference) {
    if (of_row.empty()) {
      bound.push_back({.negative = !negative, .constants = constants});
      continue;
    }
    auto term = std::ranges::find(band.terms, of_row, &Band::Weighted::of_row);
    if (term == band.terms.end()) term = band.terms.insert(term, {of_row});
    term->weight.push_back({.negative = negative, .constants = constants});
  }
  if (band.terms.size() > Band::kMaxTerms) return {};
  (flipped ? band.high : band.low) = std::move(bound);
  return {{std::move(band)}};
}

class Analysis {
 public:
  explicit Analysis(std::span<const Instruction> code)
      : code_(code), sums_(MultiplyOut(code)), known_(code.size()) {}

  Bands Run() && {
    for (size_t term = 0; term < code_.size(); ++term) known_[term] = Of(code_[term]);
    return std::move(known_.back().if_true);
  }

 private:
  struct Known {
    Bands if_true;
    Bands if_false;
  };

  // A strict comparison is taken for the wider one.
  Known Of(const Instruction& step) const {
    const Term a = step.a;
    const Term b = step.b;
    switch (step.opcode) {
      case Opcode::kAnd:
        return {Both(known_[a].if_true, known_[b].if_true),
                Either(known_[a].if_false, known_[b].if_false)};
      case Opcode::kOr:
        return {Either(known_[a].if_true, known_[b].if_true),
                Both(known_[a].if_false, known_[b].if_false)};
      case Opcode::kNot:
        return {known_[a].if_false, known_[a].if_true};
      case Opcode::kEqual:
        return {.if_true = Both(AtMost(a, b), AtMost(b, a))};
      case Opcode::kNotEqual:
        return {.if_false = Both(AtMost(a, b), AtMost(b, a))};
      case Opcode::kLess:
      case Opcode::kLessEqual:
        return {AtMost(a, b), AtMost(b, a)};
      case Opcode::kGreater:
      case Opcode::kGreaterEqual:
        return {AtMost(b, a), AtMost(a, b)};
      default:
        return {};
    }
  }

  Bands AtMost(Term lesser, Term greater) const {
    const std::optional<Polynomial>& a = sums_[lesser];
    const std::optional<Polynomial>& b = sums_[greater];
    if (a && b) return InOrder(*a, *b);
    if (const Polynomial* x = InsideAbs(lesser); x != nullptr && b) {
      return Both(InOrder(*x, *b), InOrder(Negated(*x), *b));
    }
    if (const Polynomial* x = InsideAbs(greater); x != nullptr && a) {
      return Either(InOrder(*a, *x), InOrder(*a, Negated(*x)));
    }
    return {};
  }

  const Polynomial* InsideAbs(Term term) const {
    const Instruction& step = code_[term];
    const bool is_abs = step.opcode == Opcode::kCall && Functions()[step.b].name == "abs";
    return is_abs && sums_[step.a] ? &*sums_[step.a] : nullptr;
  }

  std::span<const Instruction> code_;
  std::vector<std::optional<Polynomial>> sums_;
  std::vector<Known> known_;
};

}  // namespace

Bands FindBands(std::span<const Instruction> code) {
  return code.size() > kMaxSteps ? Bands() : Analysis(code).Run();
}

bool AreClosed(const Bands& bands) {
  return !bands.empty() && std::ranges::all_of(bands, [](const std::vector<Band>& branch) {
    return std::ranges::any_of(branch, IsClosed);
  });
}

}  // namespace livegrid
