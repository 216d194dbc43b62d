#include "cli/load/number_spelling.h"

#include <array>

#include "cli/load/text_cursor.h"
#include "cli/load/typed_text.h"

namespace livegrid::cli {
namespace {

constexpr std::array<std::string_view, 5> kCurrencies = {"$", "€", "£", "¥", "₹"};
constexpr size_t kShortestPhoneNumber = 7;

std::string_view TakeCurrency(std::string_view& text) {
  for (const std::string_view symbol : kCurrencies) {
    if (text.starts_with(symbol)) {
      text = TrimSpaces(text.substr(symbol.size()));
    } else if (text.ends_with(symbol)) {
      text = TrimSpaces(text.substr(0, text.size() - symbol.size()));
    } else {
      continue;
    }
    return symbol;
  }
  return {};
}

// '+' or '-' before it, '(' for brackets around it, '<' for a minus after it, or else zero.
char TakeSign(std::string_view& text) {
  if (text.size() < 2) return 0;
  const char first = text.front();
  if (first == '+' || first == '-') {
    text.remove_prefix(1);
    return first;
  }
  if (first == '(' && text.back() == ')') {
    text = text.substr(1, text.size() - 2);
    return first;
  }
  if (text.back() != '-') return 0;
  text.remove_suffix(1);
  return '<';
}

struct Groups {
  char separator = 0;
  size_t count = 1;
};

// Appends the digits before the mark. Groups have three digits, or as in India two before the last.
std::optional<Groups> TakeWhole(TextCursor& cursor, DecimalMark mark, std::string& digits) {
  const std::string_view first = cursor.TakeDigits();
  digits += first;
  Groups groups{.separator = cursor.TakeOneOf(mark == DecimalMark::kPoint ? ", '" : ". '")};
  if (groups.separator == 0) return groups;
  if (first.empty() || first.size() > 3 || first[0] == '0') return std::nullopt;
  size_t inner = 0;
  for (bool more = true; more; ++groups.count) {
    const std::string_view group = cursor.TakeDigits();
    digits += group;
    more = cursor.Take(groups.separator);
    if (inner == 0) {
      inner = groups.separator == ',' && first.size() < 3 && group.size() == 2 ? 2 : 3;
    }
    if (group.size() != (more ? inner : 3)) return std::nullopt;
  }
  return groups;
}

}  // namespace

std::optional<SpelledNumber> ReadNumber(std::string_view text, DecimalMark mark) {
  std::string room;
  std::string_view body = Narrow(text, room);
  SpelledNumber number;
  char sign = TakeSign(body);
  number.currency = TakeCurrency(body);
  if (sign == 0) sign = TakeSign(body);
  if (body.empty() && !number.currency.empty() && (sign == '-' || sign == '<')) {
    number.plain = "0";  // As a spreadsheet's accounting format writes it: $-.
    return number;
  }
  number.has_plus = sign == '+';
  number.accounting_sign = sign == '(' || sign == '<';

  std::string& plain = number.plain;
  TextCursor cursor(body);
  const std::optional<Groups> groups = TakeWhole(cursor, mark, plain);
  if (!groups) return std::nullopt;
  const size_t whole = plain.size();
  number.has_mark = cursor.Take(mark == DecimalMark::kPoint ? '.' : ',');
  const std::string_view fraction = number.has_mark ? cursor.TakeDigits() : "";
  // "5." and ".5" are numbers, but "5," and ",5" are pieces of a list.
  const bool lacks_a_side = whole == 0 || (number.has_mark && fraction.empty());
  if (whole + fraction.size() == 0 || (lacks_a_side && mark == DecimalMark::kComma)) {
    return std::nullopt;
  }
  if (number.has_mark) plain.append(".").append(fraction);

  number.may_be_code = groups->separator == ' ' && room.empty();
  if (const std::string_view exponent = cursor.rest(); cursor.TakeOneOf("eE") != 0) {
    number.may_be_code = cursor.TakeOneOf("+-") == 0;
    if (groups->separator != 0 || cursor.TakeDigits().empty()) return std::nullopt;
    plain += exponent;
  }
  if (!cursor.done()) return std::nullopt;

  const bool is_phone = sign == '+' && whole >= kShortestPhoneNumber;
  const bool is_address = groups->separator == '.' && groups->count == 4;
  number.is_code = (whole > 1 && plain[0] == '0') || (!number.has_mark && (is_phone || is_address));
  if (sign != 0 && sign != '+') plain.insert(0, 1, '-');
  return number;
}

}  // namespace livegrid::cli
