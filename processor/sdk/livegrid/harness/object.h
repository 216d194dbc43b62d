#pragma once

#include <livegrid/abi.h>
#include <livegrid/harness/store.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace livegrid::sdk::detail {

// What an object may call during a step. Each throws if the step must fail.
class Tables {
 public:
  virtual ~Tables() = default;
  virtual void Find(uint32_t input, const Record& key, uint32_t& slot, uint64_t& hash) = 0;
  virtual void WriteRow(uint32_t output, Write::Operation kind, bool joined,
                        const Record& values) = 0;
  virtual void ChangeRow(uint32_t input, uint32_t slot, Write::Operation kind, bool joined,
                         std::span<const uint32_t> columns, const Record& values) = 0;
};

// One object of a plugin's processor, and the host's side of the ABI. Failures become exceptions.
class Object {
 public:
  Object(const LgProcessor& code, Store& store, int partition)
      : code_(code),
        store_(store),
        host_{sizeof host_, partition, this,  &Setting,  &Log,      &FindCounter,
              &Count,       &Fail,     &Find, &WriteRow, &ChangeRow},
        object_(nullptr, code.destroy) {
    object_.reset(code.create(&host_, &declaration_));
    if (failure_ || !object_) Throw(failure_.value_or("the plugin did not say why it failed"));
  }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  // True if the step goes on.
  bool Step(LgStep& step, Tables& tables) {
    tables_ = &tables;
    const uint32_t progress = code_.step(object_.get(), &step);
    tables_ = nullptr;
    if (failure_ || progress > kLgMore) {
      Throw(failure_.value_or("the plugin did not say why it failed"));
    }
    return progress == kLgMore;
  }

  const LgDeclaration& declaration() const { return *declaration_; }
  bool has_read(const std::string& setting) const { return settings_read_.contains(setting); }

 private:
  static Object& Of(void* self) { return *static_cast<Object*>(self); }

  static Record RecordOf(const LgValue* values, uint32_t count) {
    Record record;
    for (const LgValue& value : std::span(values, count)) record.emplace_back(value);
    return record;
  }

  static const char* Setting(void* self, const char* key) {
    Of(self).settings_read_.insert(key);
    const auto found = Of(self).store_.settings.find(key);
    return found == Of(self).store_.settings.end() ? nullptr : found->second.c_str();
  }

  static void Log(void* self, uint32_t level, LgText text) {
    constexpr std::array kPrefixes = {"", "warning: ", "error: "};
    Of(self)
        .store_.logs.emplace_back(kPrefixes[std::min<uint32_t>(level, kLgError)])
        .append(text.data, text.size);
  }

  static uint32_t FindCounter(void* self, const char* text) {
    const std::string_view name = text;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_plain)) {
      Fail(self,
           ToText("the counter name " + Quote(name) + " must be letters, digits and underscores"));
    }
    auto& counters = Of(self).store_.counters;
    uint32_t number = 0;
    while (number < counters.size() && counters[number].first != name) ++number;
    if (number == counters.size()) counters.emplace_back(name, 0);
    return number;
  }

  static void Count(void* self, uint32_t counter, uint64_t amount) {
    auto& counters = Of(self).store_.counters;
    if (counter < counters.size()) counters[counter].second += amount;
  }

  static void Fail(void* self, LgText cause) {
    if (!Of(self).failure_) Of(self).failure_.emplace(cause.data, cause.size);
  }

  static bool InStep(void* self, const std::function<void(Tables&)>& call) {
    try {
      if (Of(self).tables_ == nullptr) Throw("it used a table outside a step");
      if (!Of(self).failure_) call(*Of(self).tables_);
    } catch (...) {
      Fail(self, ToText(CurrentCause()));
    }
    return !Of(self).failure_;
  }

  static Write::Operation KindOf(uint32_t operation) {
    if (operation > kLgCheck) Throw("there is no operation ", std::to_string(operation));
    return static_cast<Write::Operation>(operation);
  }

  static bool Find(void* self, uint32_t input, const LgValue* key, uint32_t count, uint32_t* slot,
                   uint64_t* hash) {
    return InStep(self,
                  [&](Tables& tables) { tables.Find(input, RecordOf(key, count), *slot, *hash); });
  }

  static bool WriteRow(void* self, uint32_t output, uint32_t operation, bool joined,
                       const LgValue* values, uint32_t count) {
    return InStep(self, [&](Tables& tables) {
      tables.WriteRow(output, KindOf(operation), joined, RecordOf(values, count));
    });
  }

  static bool ChangeRow(void* self, uint32_t input, uint32_t slot, uint32_t operation, bool joined,
                        const uint32_t* columns, const LgValue* values, uint32_t count) {
    return InStep(self, [&](Tables& tables) {
      tables.ChangeRow(input, slot, KindOf(operation), joined, {columns, count},
                       RecordOf(values, count));
    });
  }

  const LgProcessor& code_;
  Store& store_;
  LgHost host_;
  const LgDeclaration* declaration_ = nullptr;
  Tables* tables_ = nullptr;
  std::optional<std::string> failure_;
  std::set<std::string> settings_read_;
  std::unique_ptr<void, void (*)(void*)> object_;  // Last, since its destructor may call the host.
};

}  // namespace livegrid::sdk::detail
