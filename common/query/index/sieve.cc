#include "common/query/index/sieve.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "common/query/index/band_kernel.h"

namespace livegrid {
namespace {

using kernels::BandBlockValues;
using kernels::kBandBlock;

// Of the sum of the products' absolute values. The kernel rounds a product at most kMaxTerms + 3
// times by 2^-24, and the evaluator's doubles are off by far less.
constexpr double kSlack = 0x1p-20;
static_assert((Band::kMaxTerms + 4) * 0x1p-24 < kSlack);

// Within this, no product or sum leaves the normal range, of floats here or of the evaluator's
// doubles, so every error is relative.
constexpr double kRange = 0x1p50;
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

double IfInRange(double value) {
  const double size = std::abs(value);
  return size == 0 || (size >= 1 / kRange && size <= kRange) ? value : kUnknown;
}

// NULL reads as zero. Any number would do, since the comparison is neither true nor false.
double ValueOf(Factor factor, const ColumnView& column, size_t row) {
  const double value = column.type.is_decimal()     ? DecimalToDouble(column.DecimalAt(row))
                       : column.type == kDoubleType ? column.Double(row)
                                                    : static_cast<double>(column.Int(row));
  if (!factor.inverse) return IfInRange(value);
  return value == 0 ? 0 : IfInRange(1 / value);  // A zero divisor gives NULL.
}

struct Estimate {
  double value = 0;
  double slack = 0;
};

Estimate EstimateOf(const Polynomial& sum, const Shape& shape, uint32_t member) {
  double value = 0;
  double size = 0;
  for (const Product& product : sum) {
    double part = product.negative ? -1 : 1;
    for (const Factor factor : product.constants) {
      part *= ValueOf(factor, shape.constant(shape.code()[factor.term].a), member);
    }
    value += part;
    size += std::abs(part);
  }
  if (std::isnan(IfInRange(size))) return {kUnknown, kUnknown};
  return {value, size * kSlack};
}

// NaN, which leaves that side open, if there is no bound.
float BoundOf(const std::optional<Polynomial>& bound, double outward, const Shape& shape,
              uint32_t member) {
  if (!bound) return static_cast<float>(kUnknown);
  const Estimate estimate = EstimateOf(*bound, shape, member);
  return static_cast<float>(estimate.value + (outward * estimate.slack));
}

template <typename Operation>
void Combine(std::vector<uint64_t>& into, const std::vector<uint64_t>& more, Operation operation) {
  std::ranges::transform(into, more, into.begin(), operation);
}

}  // namespace

float& Sieve::Screen::At(uint32_t member, size_t value) {
  const size_t first = member / kBandBlock * BandBlockValues(band.terms.size());
  return blocks[((first + value) * kBandBlock) + (member % kBandBlock)];
}

Sieve::Sieve(const Shape& shape, const Bands& bands) {
  const Expression example = shape.Member(0);
  for (const std::vector<Band>& branch : bands) {
    std::vector<Screen>& screens = branches_.emplace_back();
    for (const Band& band : branch) {
      screens.push_back({band});
      for (const Band::Weighted& term : band.terms) {
        for (const Factor factor : term.of_row) {
          subjects_.try_emplace(factor.term, example.Slice(factor.term));
        }
      }
    }
  }
  while (size_ < shape.size()) Add(shape);
}

void Sieve::Add(const Shape& shape) {
  const uint32_t member = size_++;
  for (std::vector<Screen>& screens : branches_) {
    for (Screen& screen : screens) {
      const Band& band = screen.band;
      const size_t blocks = (member / kBandBlock) + 1;
      screen.blocks.resize(blocks * BandBlockValues(band.terms.size()) * kBandBlock);
      size_t value = 0;
      screen.At(member, value++) = BoundOf(band.low, -1, shape, member);
      screen.At(member, value++) = BoundOf(band.high, 1, shape, member);
      for (const Band::Weighted& term : band.terms) {
        const Estimate weight = EstimateOf(term.weight, shape, member);
        screen.At(member, value++) = static_cast<float>(weight.value);
        screen.At(member, value++) = static_cast<float>(weight.slack);
      }
    }
  }
}

void Sieve::SwapRemove(uint32_t member) {
  --size_;
  for (std::vector<Screen>& screens : branches_) {
    for (Screen& screen : screens) {
      for (size_t value = 0; value < BandBlockValues(screen.band.terms.size()); ++value) {
        screen.At(member, value) = screen.At(size_, value);
      }
    }
  }
}

double Sieve::RowFactor(const Factors& factors, Image image, uint32_t index) const {
  double product = 1;
  for (const Factor factor : factors) {
    const Subject& subject = subjects_.at(factor.term);
    product *= ValueOf(factor, subject.values(image), subject.offset() + index);
  }
  return IfInRange(product);
}

void Sieve::Prepare(const Changes& changes, uint32_t first, uint32_t count, Evaluator& evaluator) {
  first_ = first;
  images_ = 1;
  for (auto& [term, subject] : subjects_) {
    subject.Prepare(changes, first, count, evaluator);
    if (subject.touched()) images_ = 2;
  }
  for (std::vector<Screen>& screens : branches_) {
    for (Screen& screen : screens) {
      screen.rows.clear();
      for (uint32_t i = 0; i < count * images_; ++i) {
        for (const Band::Weighted& term : screen.band.terms) {
          const auto image = static_cast<Image>(i % images_);
          const auto value = static_cast<float>(RowFactor(term.of_row, image, i / images_));
          screen.rows.push_back(value);
          screen.rows.push_back(std::abs(value));
        }
      }
    }
  }
}

void Sieve::Test(const Screen& screen, uint32_t first, uint32_t end,
                 std::vector<uint64_t>& out) const {
  const size_t terms = screen.band.terms.size();
  const size_t rows = size_t{end - first} * images_;
  out.resize(rows * words());
  kernels::TestBand({.terms = terms,
                     .blocks = screen.blocks.data(),
                     .block_count = (size_ + kBandBlock - 1) / kBandBlock,
                     .rows = &screen.rows[size_t{first - first_} * images_ * 2 * terms],
                     .row_count = rows},
                    reinterpret_cast<uint8_t*>(out.data()), words() * sizeof(uint64_t));
}

void Sieve::Propose(uint32_t first, uint32_t end, std::vector<uint32_t>& rows,
                    std::vector<uint32_t>& members) {
  for (const std::vector<Screen>& screens : branches_) {
    const bool is_first = &screens == &branches_.front();
    std::vector<uint64_t>& in_all = is_first ? in_any_ : in_branch_;
    Test(screens.front(), first, end, in_all);
    for (const Screen& screen : std::span(screens).subspan(1)) {
      Test(screen, first, end, in_band_);
      Combine(in_all, in_band_, std::bit_and());
    }
    if (!is_first) Combine(in_any_, in_branch_, std::bit_or());
  }
  const size_t count = words();
  for (uint32_t row = first; row < end; ++row) {
    const uint64_t* after = &in_any_[size_t{row - first} * images_ * count];
    const uint64_t* before = after + ((images_ - 1) * count);
    for (uint32_t word = 0; word < count; ++word) {
      for (uint64_t bits = after[word] | before[word]; bits != 0; bits &= bits - 1) {
        const uint32_t member = (word * 64) + std::countr_zero(bits);
        if (member >= size_) break;
        rows.push_back(row);
        members.push_back(member);
      }
    }
  }
}

}  // namespace livegrid
