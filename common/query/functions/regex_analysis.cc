#include "common/query/functions/regex_analysis.h"

#include <absl/strings/ascii.h>
#include <re2/filtered_re2.h>

#include <algorithm>
#include <numeric>

#include "common/query/functions/unicode.h"

namespace livegrid {
namespace {

// The search among a pattern's atoms is quadratic.
constexpr size_t kMostAtoms = 64;

// RE2 reduces a pattern to a formula of ANDs and ORs over atoms, strings that the text contains. It
// does not show the formula, but evaluates it.
class Formula {
 public:
  explicit Formula(const RE2& regex) {
    int id = 0;
    if (filter_.Add(regex.pattern(), regex.options(), &id) == RE2::NoError) {
      filter_.Compile(&atoms_);
    }
  }

  size_t size() const { return atoms_.size(); }
  size_t LengthOf(int atom) const { return atoms_[atom].size(); }
  std::string Folded(int atom) const {
    std::string folded;
    unicode::AppendFolded(atoms_[atom], folded);
    return folded;
  }

  bool HoldsWith(const std::vector<int>& atoms) const {
    std::vector<int> patterns;
    filter_.AllPotentials(atoms, &patterns);
    return !patterns.empty();
  }

 private:
  re2::FilteredRE2 filter_{/*min_atom_len=*/1};
  std::vector<std::string> atoms_;
};

}  // namespace

std::string AnchoredPrefix(std::string_view pattern) {
  constexpr std::string_view kSpecial = R"(\.+*?()|[]{}^$)";
  if (!pattern.starts_with('^') || pattern.find('|') != std::string_view::npos) return "";
  std::string prefix;
  std::string_view rest = pattern.substr(1);
  while (!rest.empty()) {
    if (rest.size() > 1 && rest[0] == '\\' && absl::ascii_ispunct(rest[1])) {
      rest.remove_prefix(1);
    } else if (kSpecial.find(rest[0]) != std::string_view::npos) {
      break;
    }
    prefix += rest[0];
    rest.remove_prefix(1);
  }
  // A repetition can make the last character optional, even from beyond a (?i) or a \Q\E.
  const bool may_repeat =
      rest.find_first_of("*?{+") == 0 || rest.starts_with("(?") || rest.starts_with("\\Q");
  if (may_repeat && !prefix.empty()) {
    prefix.resize(prefix.size() - unicode::LastCharacter(prefix).size());
  }
  return prefix;
}

std::vector<std::vector<std::string>> RequiredSubstrings(const RE2& regex) {
  const Formula formula(regex);
  if (formula.size() == 0 || formula.size() > kMostAtoms || formula.HoldsWith({})) return {};
  std::vector<int> atoms(formula.size());
  std::iota(atoms.begin(), atoms.end(), 0);

  std::vector<std::string> required;
  for (const int atom : atoms) {
    std::vector<int> others = atoms;
    std::erase(others, atom);
    if (!formula.HoldsWith(others)) required.push_back(formula.Folded(atom));
  }
  if (!required.empty()) return {required};

  // Gathers atoms, the short ones first, that together are still not enough. A text that matches
  // has one of the others.
  std::ranges::sort(atoms, {}, [&](int atom) { return formula.LengthOf(atom); });
  std::vector<int> not_enough;
  std::vector<std::vector<std::string>> alternatives;
  for (const int atom : atoms) {
    not_enough.push_back(atom);
    if (!formula.HoldsWith(not_enough)) continue;
    not_enough.pop_back();
    alternatives.push_back({formula.Folded(atom)});
  }
  return alternatives;
}

}  // namespace livegrid
