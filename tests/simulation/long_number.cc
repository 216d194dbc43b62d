#include "tests/simulation/long_number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace livegrid::test {
namespace {

std::string Trimmed(std::string digits) {
  digits.erase(0, digits.find_first_not_of('0'));
  return digits;
}

bool Less(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// a + times * b, which must not be negative.
std::string AddMultiple(const std::string& a, int times, const std::string& b) {
  const auto digit = [](const std::string& digits, size_t place) {
    return place < digits.size() ? digits[digits.size() - 1 - place] - '0' : 0;
  };
  std::string sum(std::max(a.size(), b.size()) + 1, '0');
  int carry = 0;
  for (size_t place = 0; place < sum.size(); ++place) {
    const int total = digit(a, place) + (times * digit(b, place)) + carry;
    carry = total < 0 ? -1 : total / 10;
    sum[sum.size() - 1 - place] = static_cast<char>('0' + total - (10 * carry));
  }
  return Trimmed(std::move(sum));
}

}  // namespace

LongNumber::LongNumber(bool negative, std::string digits, int scale)
    : negative_(negative), digits_(Trimmed(std::move(digits))), scale_(scale) {
  if (is_zero()) negative_ = false;
}

LongNumber::LongNumber(std::string_view text) {
  const size_t exponent = std::min(text.find('e'), text.size());
  std::string digits(text.substr(0, exponent));
  const size_t point = digits.find('.');
  int scale = point == std::string::npos ? 0 : static_cast<int>(digits.size() - point - 1);
  if (exponent < text.size()) scale -= std::stoi(std::string(text.substr(exponent + 1)));
  std::erase_if(digits, [](char c) { return c == '-' || c == '.'; });
  *this = LongNumber(text.starts_with('-'), digits, scale).AtScale(std::max(scale, 0));
}

LongNumber LongNumber::Shortest(double value) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific);
  return LongNumber(text.data());
}

std::string LongNumber::Text() const {
  std::string text = std::string(std::max(scale_ + 1 - digits(), 0), '0') + digits_;
  if (scale_ > 0) text.insert(text.size() - scale_, ".");
  return negative_ ? "-" + text : text;
}

LongNumber LongNumber::AtScale(int scale) const {
  if (scale >= scale_) return {negative_, digits_ + std::string(scale - scale_, '0'), scale};
  const size_t lost = scale_ - scale;
  std::string rounded = AddMultiple(digits_, 1, "5" + std::string(lost - 1, '0'));
  rounded.resize(rounded.size() - lost);
  return {negative_, rounded, scale};
}

LongNumber LongNumber::operator+(const LongNumber& other) const {
  const int scale = std::max(scale_, other.scale_);
  LongNumber larger = AtScale(scale);
  LongNumber smaller = other.AtScale(scale);
  if (Less(larger.digits_, smaller.digits_)) std::swap(larger, smaller);
  const int sign = negative_ == other.negative_ ? 1 : -1;
  return {larger.negative_, AddMultiple(larger.digits_, sign, smaller.digits_), scale};
}

LongNumber LongNumber::operator*(const LongNumber& other) const {
  std::string product;
  for (const char digit : digits_) {
    product += '0';
    product = AddMultiple(product, digit - '0', other.digits_);
  }
  return {negative_ != other.negative_, product, scale_ + other.scale_};
}

LongNumber LongNumber::operator%(const LongNumber& other) const {
  const int scale = std::max(scale_, other.scale_);
  const std::string dividend = AtScale(scale).digits_;
  const std::string divisor = other.AtScale(scale).digits_;
  std::string rest;
  for (const char digit : dividend) {
    rest += digit;
    rest = Trimmed(rest);
    while (!Less(rest, divisor)) rest = AddMultiple(rest, -1, divisor);
  }
  return {negative_, rest, scale};
}

int LongNumber::Compare(const LongNumber& other) const {
  const LongNumber difference = *this + -other;
  if (difference.is_zero()) return 0;
  return difference.negative_ ? -1 : 1;
}

}  // namespace livegrid::test
