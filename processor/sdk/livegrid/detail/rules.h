#pragma once

#include <livegrid/detail/claims.h>
#include <livegrid/detail/context.h>
#include <livegrid/detail/key_bytes.h>
#include <livegrid/detail/lookups.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace livegrid::sdk::detail {

// Keeps the outputs of a formula's rules current. A step first marks the rows that are stale, then
// computes them, and last removes the keys that no row emits any more.
class Rules {
 public:
  explicit Rules(Context& context) : context_(context) {}

  void Add(const InputState& input, std::function<void(uint32_t slot)> compute) {
    context_.RequireSetup("ForEach can be called");
    rules_.push_back({&input, std::move(compute), {}});
  }

  void MarkChanges() {
    if (rules_.empty()) return;
    for (Rule& rule : rules_) {
      rule.rows.resize(std::max<size_t>(rule.rows.size(), rule.input->mirror().slots));
    }
    const auto mark = [this](Reader reader) { Mark(reader); };
    for (const InputState& input : context_.inputs) {
      const LgMirror& mirror = input.mirror();
      const std::span changes(mirror.changes, mirror.change_count);
      for (const LgChange& change : changes) MarkRow(input, change.slot);
      if (changes.empty() || input.index >= looked_up_.size() || !looked_up_[input.index]) continue;
      lookups_.ForEachReader(Topic(input, kWholeInput), mark);
      for (const LgChange& change : changes) {
        lookups_.ForEachReader(Topic(input, mirror.hashes[change.slot]), mark);
      }
    }
  }

  void MarkRow(const InputState& input, uint32_t slot) {
    if (context_.computing != nullptr) Throw("Recompute cannot be called inside ForEach");
    for (uint32_t rule = 0; rule < rules_.size(); ++rule) {
      if (rules_[rule].input == &input) Mark({rule, slot});
    }
  }

  // Does a slice of the work. False if there is more.
  bool Settle() {
    for (size_t done = 0; next_ < stale_.size(); ++done, ++next_) {
      if (done == kSliceRows) return false;
      Compute(stale_[next_]);
    }
    stale_.clear();
    next_ = 0;
    size_t removed = 0;
    const auto remove = [&](std::string_view bytes) {
      const uint32_t output = KeyBytes::Decode(bytes, key_);
      context_.Write(context_.outputs[output], kLgRemove, false, key_);
      ++removed;
    };
    while (claims_.SweepOne(remove)) {
      if (removed == kSliceRows) return false;
    }
    return true;
  }

  // These three are for the row that is being computed.
  void NoteLookup(const InputState& input, uint64_t hash) {
    if (input.index >= looked_up_.size()) looked_up_.resize(input.index + 1);
    looked_up_[input.index] = 1;
    lookups_.Note(Topic(input, hash));
  }
  void NoteScan(const InputState& input) { NoteLookup(input, kWholeInput); }

  void Emit(const OutputState& output, std::span<const LgValue> row) {
    context_.Write(output, kLgUpsert, false, row);
    const std::string_view bytes = key_bytes_.Encode(output.index, row, output.key);
    if (claims_.Claim(bytes)) return;
    KeyBytes::Decode(bytes, key_);
    Throw("the key ", Describe(key_), " of ", output.Name(), " is emitted twice");
  }

  std::string NameRow() const {
    const InputState& input = *rules_[stale_[next_].rule].input;
    return input.NameRow(input.mirror().columns, stale_[next_].slot);
  }

 private:
  static constexpr size_t kSliceRows = 4096;
  static constexpr uint64_t kWholeInput = 0;  // Hashes that collide cost only a recomputation.

  struct RowState {
    uint32_t lookups = kNone;
    uint32_t claims = kNone;
    bool stale = false;
  };
  struct Rule {
    const InputState* input;
    std::function<void(uint32_t)> compute;
    std::vector<RowState> rows;  // By slot.
  };

  static uint64_t Topic(const InputState& input, uint64_t hash) { return Mix(hash + input.index); }

  void Mark(Reader reader) {
    RowState& row = rules_[reader.rule].rows[reader.slot];
    if (std::exchange(row.stale, true)) return;
    claims_.Release(row.claims);
    stale_.push_back(reader);
  }

  void Compute(Reader reader) {
    Rule& rule = rules_[reader.rule];
    RowState& row = rule.rows[reader.slot];
    lookups_.Begin(reader, row.lookups);
    claims_.Begin(row.claims);
    if (rule.input->mirror().holds[reader.slot] != 0) {
      context_.computing = this;
      rule.compute(reader.slot);
      context_.computing = nullptr;
    }
    row = {lookups_.End(), claims_.End(), false};
  }

  Context& context_;
  std::vector<Rule> rules_;
  std::vector<uint8_t> looked_up_;  // By input.
  std::vector<Reader> stale_;
  size_t next_ = 0;  // In `stale_`.
  Lookups lookups_;
  Claims claims_;
  KeyBytes key_bytes_;
  std::vector<LgValue> key_;
};

}  // namespace livegrid::sdk::detail
