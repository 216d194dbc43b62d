#include "gateway/session/bound_query.h"

#include <xxhash.h>

#include <algorithm>

#include "common/data/value_text.h"
#include "common/query/functions/native_functions.h"

namespace livegrid::gateway {
namespace {

static_assert(sizeof(Binding) == 24);

constexpr uint64_t kFunctionBits = 0xffff;

// The table as it was when `binding` was made, if it has gained columns since.
SchemaPtr AsItWas(const Catalogue& catalogue, const Binding& binding) {
  const SchemaPtr table = catalogue.Find(binding.table);
  if (!table || binding.columns >= table->columns.size()) return nullptr;
  Schema narrower = *table;
  narrower.columns.resize(binding.columns);
  return narrower.Validate().ok() ? std::make_shared<const Schema>(std::move(narrower)) : nullptr;
}

uint64_t HashQuery(std::string_view query, std::span<const Value> parameters) {
  std::string values;
  for (const Value& value : parameters) {
    values += static_cast<char>(value.index());
    AppendValueJson(value, values);
  }
  return XXH3_64bits_withSeed(query.data(), query.size(),
                              XXH3_64bits(values.data(), values.size()));
}

uint64_t HashFunctions(const SelectPlan& plan) {
  uint64_t hash = 0;
  for (const NativeFunction* function : plan.Natives()) {
    hash = XXH3_64bits_withSeed(function->signature.data(), function->signature.size(), hash);
  }
  return hash & kFunctionBits;
}

}  // namespace

std::string Binding::Encode() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }

std::optional<Binding> Binding::Decode(std::string_view bytes) {
  Binding binding;
  if (bytes.size() != sizeof binding) return std::nullopt;
  std::ranges::copy(bytes, reinterpret_cast<char*>(&binding));
  return binding.version == kVersion ? std::optional(binding) : std::nullopt;
}

bool Binding::IsOf(std::string_view text, std::span<const Value> parameters) const {
  return (query ^ HashQuery(text, parameters)) <= kFunctionBits;
}

absl::StatusOr<BoundQuery> BindQuery(std::string_view query, Arguments arguments,
                                     const Catalogue& catalogue,
                                     const std::optional<Binding>& earlier, const Rights& rights) {
  arguments.screen = &rights;
  const auto bind = [&](const Catalogue& tables) -> absl::StatusOr<BoundQuery> {
    LG_ASSIGN_OR_RETURN(SelectPlan plan, CompileQuery(query, tables, arguments));
    LG_ASSIGN_OR_RETURN(const Rule rule, rights.ReadRule(*plan.table));
    const Binding binding{.columns = static_cast<uint16_t>(
                              std::min(plan.table->columns.size(), arguments.star_columns)),
                          .table = plan.table->id,
                          .query = HashQuery(query, arguments.parameters) ^ HashFunctions(plan),
                          .rule = rule.hash};
    if (rule.condition) {
      plan.table = catalogue.Find(binding.table);  // The rule may read a later column.
      plan.condition = plan.condition.IsTrue()
                           ? *rule.condition
                           : Combine(Opcode::kAnd, *rule.condition, plan.condition);
    }
    return BoundQuery{std::move(plan), binding};
  };
  if (const SchemaPtr table = earlier ? AsItWas(catalogue, *earlier) : nullptr) {
    const Catalogue as_it_was{.tables = {table}, .partitions = catalogue.partitions};
    if (absl::StatusOr<BoundQuery> bound = bind(as_it_was); bound.ok()) return bound;
    arguments.star_columns = earlier->columns;
  }
  return bind(catalogue);
}

size_t BytesOfQuery(std::string_view text, std::span<const Value> parameters) {
  std::string values;
  for (const Value& value : parameters) AppendValueText(value, values);
  return text.size() + values.size() + parameters.size_bytes();
}

}  // namespace livegrid::gateway
