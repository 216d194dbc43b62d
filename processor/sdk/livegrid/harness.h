// Runs a plugin in a test, with no server and under any test framework or none.
#pragma once

#include <livegrid/abi.h>
#include <livegrid/harness/calls.h>
#include <livegrid/harness/definition.h>
#include <livegrid/harness/expect.h>
#include <livegrid/harness/share.h>
#include <livegrid/harness/value.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace livegrid::sdk {

// Tables in memory, a clock, and a host behind the real ABI. Whatever would be an error in a grid
// throws an Error here; a step that fails writes nothing, and the next has new objects.
class Harness {
 public:
  // By default, the plugin that is linked into the test.
  explicit Harness(const LgPlugin* plugin = LivegridPlugin()) : plugin_(*plugin) {
    if (plugin->abi_version != LIVEGRID_ABI_VERSION) detail::Throw("the plugin has another ABI");
    if (plugin->failure != nullptr) detail::Throw(plugin->failure);
  }
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  // As in CREATE TABLE: "t (a INT64, b STRING, PRIMARY KEY (a, b)) PARTITION BY (a)".
  void CreateTable(std::string_view definition) {
    const detail::StoredTable table = detail::Definition::Parse(definition, /*is_query=*/false);
    if (!store_.tables.emplace(detail::Lower(table.name), table).second) {
      detail::Throw("table ", detail::Quote(table.name), " already exists");
    }
  }

  // The harness runs no SQL, so a test says what a Where or a Query means. `holds` is given whole
  // rows. `rows` gives the answer for the whole grid, and `columns` is like a table's definition
  // without its name; a split query is divided by its PARTITION BY.
  void DefineCondition(const std::string& sql, std::function<bool(const Record&)> holds) {
    Restart();
    store_.conditions[sql] = std::move(holds);
  }
  void DefineQuery(const std::string& sql, std::string_view columns,
                   std::function<Records()> rows) {
    Restart();
    store_.answers[sql] = {detail::Definition::Parse(columns, /*is_query=*/true), std::move(rows)};
    store_.answers[sql].table.name = sql;
  }

  // Like the two above, these restart the processor.
  void Set(const std::string& setting, std::string value) {
    Restart();
    store_.settings[setting] = std::move(value);
  }
  void SetPartitions(int partitions) {  // 16 at first.
    if (partitions < 1) detail::Throw("a grid needs at least one partition");
    Restart();
    store_.partitions = partitions;
  }

  // Adds or replaces a row. The processor sees the net changes at the next Step.
  void Put(std::string_view table, const Record& row) {
    detail::StoredTable& stored = store_.Find(table);
    stored.Put(stored.Spread(stored.AllPlaces(), row));
  }
  void Remove(std::string_view table, const Record& key) {
    detail::StoredTable& stored = store_.Find(table);
    stored.Erase(stored.Spread(stored.key, key));
  }

  // In order of key.
  Records Read(std::string_view table) {
    Records rows;
    for (const auto& [key, row] : store_.Find(table).rows) rows.push_back(row.values);
    return rows;
  }

  // Runs the processor, and commits what it writes, until it has nothing more to do.
  void Step() {
    Commit();
    writes_.clear();
    Settle();
  }

  // A Step now, and one at each time that the processor asks for within the next `duration`.
  void Advance(Duration duration) {
    Step();
    for (const Timestamp end = now_ + duration; now_ < end; Settle()) {
      now_ = end;
      for (const auto& share : shares_) now_ = std::min(now_, share->wake_at());
    }
  }

  // Half a Step: each object has one step, and its transactions are held. What was still held is
  // committed first.
  void Compute() {
    Commit();
    writes_.clear();
    Round();
  }

  // Applies up to so many held transactions. One that is refused has its object replaced.
  void Commit(size_t transactions = SIZE_MAX) {
    for (auto& share : shares_) {
      for (; share != nullptr && transactions > 0 && !share->held().empty(); --transactions) {
        if (share->CommitOne()) continue;
        share.reset();
        ++refusals_;
      }
    }
  }

  // As after a crash: the objects, and their held transactions, are gone.
  void Restart() { shares_.clear(); }

  Timestamp now() const { return now_; }
  // Of the last Step, Advance or Compute. They are in order within a partition.
  const std::vector<Write>& writes() const { return writes_; }
  uint64_t refusals() const { return refusals_; }
  // A warning starts with "warning: ", and an error with "error: ".
  const std::vector<std::string>& logs() const { return store_.logs; }
  uint64_t counter(std::string_view name) const {
    for (const auto& [known, count] : store_.counters) {
      if (known == name) return count;
    }
    detail::Throw("the plugin has no counter ", detail::Quote(name));
  }

  Value Call(std::string_view scalar, const Record& arguments) const {
    const std::span functions(plugin_.scalars, plugin_.scalar_count);
    return detail::CallScalar(detail::Choose(functions, scalar, &arguments), arguments);
  }

  // Adds rows of arguments to several states, saves and merges those, and then retracts rows.
  Value Aggregate(std::string_view name, const Records& added,
                  const Records& retracted = {}) const {
    const std::span functions(plugin_.aggregates, plugin_.aggregate_count);
    const Record* first = added.empty() ? nullptr : added.data();
    return detail::CallAggregate(detail::Choose(functions, name, first), added, retracted);
  }

 private:
  static constexpr int kMostRounds = 1000;

  void Settle() {
    for (int rounds = 1; Round(); ++rounds) {
      Commit();
      if (rounds == kMostRounds) {
        detail::Throw("the processor is still busy after the limit of 1000 steps at one time");
      }
    }
  }

  // False if no object had anything to do.
  bool Round() {
    bool stepped = false;
    try {
      if (shares_.empty()) Start();
      for (size_t i = 0; i < shares_.size(); ++i) {
        const int partition = is_split_ ? static_cast<int>(i) : -1;
        if (!shares_[i]) {
          shares_[i] = std::make_unique<detail::Share>(*plugin_.processor, store_, partition);
        }
        stepped |= shares_[i]->Step(now_);
      }
    } catch (...) {
      Restart();
      throw;
    }
    for (const auto& share : shares_) {
      for (const detail::PendingTransaction& transaction : share->held()) {
        for (const detail::Pending& operation : transaction) writes_.push_back(operation.shown);
      }
    }
    return stepped;
  }

  void Start() {
    if (plugin_.processor == nullptr) detail::Throw("the plugin has no processor");
    const detail::Object object(*plugin_.processor, store_, -1);
    for (const auto& [key, value] : store_.settings) {
      if (!object.has_read(key)) detail::Throw("the plugin reads no setting ", detail::Quote(key));
    }
    const LgDeclaration& declared = object.declaration();
    is_split_ = false;
    for (const LgInput& input : std::span(declared.inputs, declared.input_count)) {
      is_split_ |= (input.flags & kLgSplit) != 0;
      if (input.table == nullptr) continue;
      store_.Find(input.table);
      for (const LgOutput& output : std::span(declared.outputs, declared.output_count)) {
        if (declared.style == kLgFormula &&
            detail::Lower(output.table) == detail::Lower(input.table)) {
          detail::Throw("a formula may not read its own output ", detail::Quote(output.table));
        }
      }
    }
    shares_.resize(is_split_ ? store_.partitions : 1);
  }

  const LgPlugin& plugin_;
  detail::Store store_;
  std::vector<std::unique_ptr<detail::Share>> shares_;  // One is null after a refusal.
  bool is_split_ = false;
  Timestamp now_ = std::chrono::sys_days(std::chrono::year(2025) / 1 / 1);
  std::vector<Write> writes_;
  uint64_t refusals_ = 0;
};

}  // namespace livegrid::sdk
