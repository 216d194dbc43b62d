// Calls a plugin's functions as a query would.
#pragma once

#include <livegrid/abi.h>
#include <livegrid/harness/cell_columns.h>
#include <livegrid/harness/stored_table.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace livegrid::sdk::detail {

class Reply {
 public:
  Reply() = default;
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;

  const LgReply* abi() const { return &abi_; }

  // What was given, or NULL. Throws the cause if the call failed.
  Value Take() {
    if (failure_) Throw(*failure_);
    return std::exchange(given_, {});
  }

 private:
  static void Give(void* self, uint32_t /*row*/, const LgValue* value) {
    static_cast<Reply*>(self)->given_ = Value(*value);
  }
  static void Fail(void* self, uint32_t /*row*/, LgText cause) {
    static_cast<Reply*>(self)->failure_.emplace(cause.data, cause.size);
  }

  LgReply abi_{this, &Give, &Fail};
  Value given_;
  std::optional<std::string> failure_;
};

// The form that takes the arguments with the fewest conversions. Without `arguments`, the first.
template <class Function>
const Function& Choose(std::span<const Function> functions, std::string_view name,
                       const Record* arguments) {
  const Function* best = nullptr;
  size_t fewest = SIZE_MAX;
  for (const Function& function : functions) {
    const LgSignature& form = function.signature;
    if (Lower(form.name) != Lower(name)) continue;
    if (arguments == nullptr) return function;
    if (form.parameter_count != arguments->size()) continue;
    size_t cost = 0;
    for (size_t i = 0; i < arguments->size(); ++i) {
      const uint8_t given = (*arguments)[i].abi().kind;
      const uint8_t wanted = form.parameters[i].kind;
      if (given != wanted && given != kLgNull) {
        cost += IsNumeric(given) == IsNumeric(wanted) ? 1 : 100;
      }
    }
    if (cost < fewest) best = &function;
    fewest = std::min(fewest, cost);
  }
  if (best != nullptr) return *best;
  Throw("the plugin has no such function: ", name,
        arguments == nullptr ? "" : Describe(ToValues(*arguments)));
}

// Empty if one of them is NULL.
inline std::optional<CellColumns> ArgumentsFor(const LgSignature& form, Record arguments) {
  if (arguments.size() != form.parameter_count) {
    Throw("the plugin has no such function: ", form.name, Describe(ToValues(arguments)));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = Convert(arguments[i], form.parameters[i]);
  }
  if (std::ranges::any_of(arguments, &Value::is_null)) return std::nullopt;
  CellColumns columns({form.parameters, form.parameter_count});
  columns.Set(0, arguments);
  return columns;
}

inline Value CallScalar(const LgScalar& function, const Record& arguments) {
  const std::optional<CellColumns> columns = ArgumentsFor(function.signature, arguments);
  if (!columns) return {};
  const LgType type = function.signature.result;
  std::array<uint64_t, 2> words{};
  uint8_t is_null = 0;
  Reply reply;
  function.run(columns->abi(), 1, words.data(), &is_null, reply.abi());
  const Value given = reply.Take();
  const bool wrote_word =
      is_null == 0 && given.is_null() && !IsText(type.kind) && type.kind != kLgDecimal;
  return Convert(wrote_word ? Value(WordValue(type.kind, words[0])) : given, type);
}

// Deals the rows out to three states, as if to nodes, and merges what those save.
inline Value CallAggregate(const LgAggregate& function, const Records& added,
                           const Records& retracted) {
  Reply reply;
  const auto create = [&] {
    std::unique_ptr<void, void (*)(void*)> state(function.create(reply.abi()), function.destroy);
    reply.Take();
    return state;
  };
  int64_t rows = 0;
  const auto fold = [&](decltype(function.step) call, void* state, const Record& arguments) {
    const std::optional<CellColumns> columns = ArgumentsFor(function.signature, arguments);
    if (!columns) return 0;
    const uint32_t row = 0;
    call(&state, columns->abi(), &row, 1, reply.abi());
    reply.Take();
    return 1;
  };

  const auto whole = create();
  constexpr size_t kNodes = 3;
  for (size_t node = 0; node < std::min(kNodes, added.size()); ++node) {
    const auto part = create();
    for (size_t i = node; i < added.size(); i += kNodes) {
      rows += fold(function.step, part.get(), added[i]);
    }
    function.save(part.get(), reply.abi());
    const Value saved = reply.Take();
    function.merge(whole.get(), ToText(saved.As<BytesView>().data), reply.abi());
    reply.Take();
  }
  for (const Record& arguments : retracted) {
    if (function.retract == nullptr) Throw(Quote(function.signature.name), " has no Retract");
    rows -= fold(function.retract, whole.get(), arguments);
  }
  if (rows == 0) return {};
  function.finish(whole.get(), reply.abi());
  return Convert(reply.Take(), function.signature.result);
}

}  // namespace livegrid::sdk::detail
