#include <string>
#include <vector>

#include "cli/commands/parameter_flag.h"
#include "cli/shell/completion.h"
#include "cli/shell/history.h"
#include "tests/support/status_matchers.h"

namespace livegrid::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class FixedNames final : public Names {
 public:
  std::vector<std::string> Tables() override { return {"Orders", "order book", "quotes"}; }
  std::vector<std::string> Columns(const std::string& table) override {
    if (table == "quotes") return {"symbol", "volatility"};
    if (table == "order book") return {"größe", "grün"};
    return {"symbol", "volume", "from"};
  }
};

// The cursor is at the bar.
Completions At(std::string_view text) {
  FixedNames names;
  const size_t cursor = text.find('|');
  return CompleteAt(text.substr(0, cursor), text.substr(cursor + 1), names);
}

TEST(Completion, OffersWhatMayStandAtTheCursor) {
  EXPECT_THAT(At("s|").choices, ElementsAre("select", "show", "subscribe"));
  EXPECT_THAT(At("select 1; SUB|").choices, ElementsAre("SUBSCRIBE"));
  EXPECT_THAT(At("select * from OR|").choices, ElementsAre("\"order book\"", "Orders"));
  EXPECT_THAT(At("select * from \"order b|").choices, ElementsAre("\"order book\""));
  EXPECT_THAT(At("select *\nfrom quotes where |").choices, ElementsAre("symbol", "volatility"));
  EXPECT_THAT(At("select sum(vo|) from orders").choices, ElementsAre("volume"));
  EXPECT_THAT(At("select vo|; select * from orders").choices, ElementsAre("volatility", "volume"));
  EXPECT_THAT(At("update orders set fr|").choices, ElementsAre("\"from\"", "from"));
  EXPECT_THAT(At("select 'vo|").choices, IsEmpty());
}

TEST(Completion, ExtendsAWordByWholeCharacters) {
  EXPECT_EQ(At("select vo|").CommonStart(), "vol");
  EXPECT_EQ(At("select vo|").replaced, 2);
  EXPECT_EQ((Completions{.choices = {"größe", "grün"}}).CommonStart(), "gr");
}

TEST(TypedHistory, JoinsLinesWithoutChangingWhatTheyMean) {
  EXPECT_EQ(OnOneLine("select a, -- why\n  'x\n  y'\nfrom t;\n"), "select a, 'x\n  y' from t;");
}

TEST(ParameterFlag, ReadsLiteralsAndOtherwiseText) {
  const std::vector<std::pair<std::string, Value>> cases = {
      {"-7", -7},
      {"12.50", Decimal{1250, 2}},
      {"9223372036854775808", Decimal{Int128{1} << 63, 0}},
      {"1e3", 1000.0},
      {"TRUE", true},
      {"null", Null()},
      {"'42'", "42"},
      {"'it''s'", "it's"},
      {"'a' or 'b'", "'a' or 'b'"},
      {"1,5", "1,5"},
      {"", ""},
  };
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(test::Unwrap(ParseParameter(text)), value) << text;
  }
  EXPECT_THAT(test::ErrorOf(ParseParameter("\xff")), HasSubstr("UTF-8"));
}

}  // namespace
}  // namespace livegrid::cli
