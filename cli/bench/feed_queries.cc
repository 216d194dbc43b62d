#include "cli/bench/feed_queries.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <random>

#include "common/data/value_text.h"
#include "common/query/sql/lexer.h"

namespace livegrid::cli::bench {
namespace {

using Rows = FeedQuery::Rows;

constexpr size_t kTopRows = 10;
constexpr size_t kSamples = 1000;
constexpr size_t kSamplesInBand = 10;

struct ValueLess {
  bool operator()(const Value& a, const Value& b) const { return CompareValues(a, b) < 0; }
};

// A column, and some of the values that the feed writes to it, in order.
struct Sample {
  size_t column = 0;
  std::string name;  // As SQL.
  std::vector<Value> values;
};

Sample SampleOf(const RecordedFeed& feed, size_t column, std::mt19937_64& random) {
  const ColumnView cells = feed.columns[column].view();
  std::vector<uint32_t> lines;
  for (uint32_t line = 0; line < feed.lines(); ++line) {
    if (!feed.removes[line] && !cells.IsNull(line)) lines.push_back(line);
  }
  Sample sample{column, sql::QuoteName(feed.names[column])};
  while (!lines.empty() && sample.values.size() < kSamples) {
    sample.values.push_back(cells.Get(lines[random() % lines.size()]));
  }
  std::ranges::sort(sample.values, ValueLess());
  return sample;
}

FeedQuery TopBy(const Sample& number) {
  return {
      .text = fmt::format("select * from feed where {0} is not null order by {0} desc limit {1}",
                          number.name, kTopRows),
      .answer = [column = number.column](const Rows& table) {
        Rows rows = table;
        std::erase_if(rows, [&](const auto& row) { return IsNull(row[column]); });
        std::ranges::sort(rows, [&](const auto& a, const auto& b) {
          const std::strong_ordering order = CompareValues(b[column], a[column]);
          return (order != 0 ? order : CompareValues(a.front(), b.front())) < 0;
        });
        rows.resize(std::min(rows.size(), kTopRows));
        return rows;
      }};
}

FeedQuery CountBy(const Sample& text) {
  return {.text = fmt::format("select {0}, count(*) from feed group by {0}", text.name),
          .answer = [column = text.column](const Rows& table) {
            std::map<Value, int64_t, ValueLess> counts;
            for (const auto& row : table) ++counts[row[column]];
            Rows rows;
            for (const auto& [value, count] : counts) rows.push_back({value, count});
            return rows;
          }};
}

FeedQuery Filter(std::span<const Sample* const> samples, std::mt19937_64& random) {
  struct Band {
    size_t column = 0;
    Value low;
    Value high;
  };
  FeedQuery query{.text = "select * from feed"};
  std::vector<Band> bands;
  for (const Sample* sample : samples) {
    const size_t place = random() % (kSamples - kSamplesInBand);
    const bool is_text = std::holds_alternative<std::string>(sample->values[place]);
    query.text += fmt::format(" {} {} ", bands.empty() ? "where" : "and", sample->name);
    const Band& band =
        bands.emplace_back(Band{sample->column, sample->values[place],
                                sample->values[place + (is_text ? 0 : kSamplesInBand)]});
    const size_t next = query.parameters.size() + 1;
    query.text +=
        is_text ? fmt::format("= ${}", next) : fmt::format("between ${} and ${}", next, next + 1);
    query.parameters.push_back(band.low);
    if (!is_text) query.parameters.push_back(band.high);
  }
  query.answer = [bands](const Rows& table) {
    Rows rows;
    std::ranges::copy_if(table, std::back_inserter(rows), [&](const auto& row) {
      return std::ranges::all_of(bands, [&](const Band& band) {
        return CompareValues(row[band.column], band.low) >= 0 &&
               CompareValues(row[band.column], band.high) <= 0;
      });
    });
    return rows;
  };
  return query;
}

}  // namespace

std::vector<FeedQuery> FeedQueries(const RecordedFeed& feed, size_t filters) {
  std::mt19937_64 random(3);
  std::vector<Sample> numbers;
  std::vector<Sample> texts;
  for (size_t column = 1; column < feed.columns.size(); ++column) {
    Sample sample = SampleOf(feed, column, random);
    if (sample.values.empty()) continue;
    (feed.columns[column].type().is_text() ? texts : numbers).push_back(std::move(sample));
  }
  std::vector<FeedQuery> queries;
  std::ranges::transform(numbers, std::back_inserter(queries), TopBy);
  std::ranges::transform(texts, std::back_inserter(queries), CountBy);
  for (size_t i = 0; i < filters; ++i) {
    std::vector<const Sample*> chosen;
    if (!numbers.empty()) chosen.push_back(&numbers[random() % numbers.size()]);
    if (!texts.empty()) chosen.push_back(&texts[random() % texts.size()]);
    queries.push_back(Filter(chosen, random));
  }
  return queries;
}

}  // namespace livegrid::cli::bench
