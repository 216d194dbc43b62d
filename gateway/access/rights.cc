#include "gateway/access/rights.h"

#include <absl/strings/ascii.h>
#include <openssl/sha.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/limits.h"
#include "common/data/read_only.h"
#include "common/data/system_tables.h"
#include "gateway/access/rule_text.h"

namespace livegrid::gateway {
namespace {

std::string Lower(std::string_view name) { return absl::AsciiStrToLower(std::string(name)); }

// Anyone may read these two, and finds there the tables that they may read.
bool IsListOfTables(std::string_view name) {
  return SameName(name, SystemTable(kTablesTable).name) ||
         SameName(name, SystemTable(kViewsTable).name);
}

// Beside FALSE, but not beside NULL, a fault in the rest of a condition does not count.
Rule RuleFrom(Expression condition) {
  const Term holds = condition.root();
  const Term unknown = condition.Append({Opcode::kIsNull, kBoolType, holds});
  const Term known = condition.Append({Opcode::kNot, kBoolType, unknown});
  condition.Append({Opcode::kAnd, kBoolType, holds, known});
  const std::string fingerprint = condition.Fingerprint();
  return {std::make_shared<const Expression>(std::move(condition)),
          XXH3_64bits(fingerprint.data(), fingerprint.size()) | 1};
}

}  // namespace

Rights::Rights(const Context& context, std::shared_ptr<const AccessPolicy> policy, Claims claims)
    : context_(&context),
      policy_(std::move(policy)),
      claims_(std::move(claims)),
      user_(claims_.subject) {
  for (const auto& [name, role] : policy_->roles) {
    if (std::ranges::count(claims_.roles, name) > 0) roles_.push_back(&role);
  }
  admin_ = std::ranges::any_of(roles_, &Role::admin);
}

Quota Rights::quota() const {
  Quota most{0, 0, 0, 0};
  for (const Role* role : roles_) {
    const Quota& own = role->quota;
    most = {std::max(most.calls, own.calls), std::max(most.subscriptions, own.subscriptions),
            std::max(most.bytes, own.bytes), std::max(most.cpu, own.cpu)};
  }
  return most;
}

absl::Status Rights::CheckAdmin(std::string_view action) const {
  if (admin_) return absl::OkStatus();
  return PermissionDenied("permission denied: only an admin may {}, and user \"{}\" is none",
                          action, Excerpt(claims_.subject));
}

absl::Status Rights::Denial(std::string_view verb, std::string_view table) const {
  return PermissionDenied(R"(permission denied: no role of user "{}" may {} table "{}")",
                          Excerpt(claims_.subject), verb, Excerpt(table));
}

// Grants.

// A view comes after its inputs, so one pass finds all that show rows which are hidden elsewhere.
const Catalogue& Rights::catalogue() const {
  const ClusterMap& map = context_->map();
  if (std::exchange(known_, map.catalogue_version) == map.catalogue_version) return map.catalogue;
  rules_.clear();
  views_.clear();
  views_of_hidden_rows_.clear();
  const auto is_open = [&](const ViewInput& input) {
    const SchemaPtr table = map.catalogue.Find(input.table);
    return table != nullptr && ReadsAllOf(*table);
  };
  for (const SchemaPtr& view : map.catalogue.tables) {
    if (!view->is_view()) continue;
    views_.insert(Lower(view->name));
    if (!std::ranges::all_of(view->inputs, is_open)) {
      views_of_hidden_rows_.insert(Lower(view->name));
    }
  }
  return map.catalogue;
}

const Grant* Rights::GrantOf(const Role& role, Use use, std::string_view table) const {
  catalogue();
  const Grants& grants = use == Use::kRead ? role.read : role.write;
  const std::string name = Lower(table);
  auto found = grants.find(name);
  const auto& excepted = use == Use::kRead ? views_of_hidden_rows_ : views_;
  if (found == grants.end() && !IsSystemName(name) && !excepted.contains(name)) {
    found = grants.find(kEveryTable);
  }
  return found != grants.end() && found->second.allowed ? &found->second : nullptr;
}

bool Rights::HasGrant(Use use, std::string_view table) const {
  return admin_ || std::ranges::any_of(roles_, [&](const Role* role) {
           return GrantOf(*role, use, table) != nullptr;
         });
}

bool Rights::ReadsAllOf(const Schema& table) const {
  return admin_ || std::ranges::any_of(roles_, [&](const Role* role) {
           const Grant* grant = GrantOf(*role, Use::kRead, table.name);
           return grant != nullptr && grant->rule.empty();
         });
}

absl::Status Rights::CheckName(std::string_view table) const {
  if (HasGrant(Use::kRead, table) || HasGrant(Use::kWrite, table) || IsListOfTables(table)) {
    return absl::OkStatus();
  }
  return Denial("use", table);
}

// Rules.

absl::StatusOr<Rule> Rights::ReadRule(const Schema& table) const {
  return RuleOf(Use::kRead, table);
}

absl::StatusOr<Rule> Rights::RuleOf(Use use, const Schema& table) const {
  if (admin_) return Rule();
  const SchemaPtr current = catalogue().Find(table.id);
  if (!current) return NotFound("table \"{}\" was dropped", Excerpt(table.name));
  if (catalogue().restore.Has(table.id)) return Denial("use", table.name);
  const auto [cached, is_new] = rules_.try_emplace({table.id, use}, Rule());
  if (is_new) {
    absl::StatusOr<std::optional<Expression>> condition = Compile(use, *current);
    if (!condition.ok()) cached->second = condition.status();
    if (condition.ok() && condition->has_value()) cached->second = RuleFrom(**std::move(condition));
  }
  return cached->second;
}

// Nothing stands for every row.
absl::StatusOr<std::optional<Expression>> Rights::Compile(Use use, const Schema& table) const {
  std::vector<std::pair<const Role*, const Grant*>> grants;
  for (const Role* role : roles_) {
    const Grant* grant = GrantOf(*role, use, table.name);
    if (grant != nullptr && grant->rule.empty()) return std::nullopt;
    if (grant != nullptr) grants.emplace_back(role, grant);
  }
  if (grants.empty() && use == Use::kRead && IsListOfTables(table.name)) return ListedTables(table);
  if (grants.empty()) return Denial(use == Use::kRead ? "read" : "write", table.name);

  std::optional<Expression> any;
  const auto add = [&](std::string_view rule) -> absl::Status {
    LG_ASSIGN_OR_RETURN(const FilledRule filled, FillRule(rule, claims_));
    LG_ASSIGN_OR_RETURN(Expression one, CompileCondition(filled.condition, table, catalogue(),
                                                         {.parameters = filled.parameters,
                                                          .functions = context_->functions}));
    if (any && any->code.size() + one.code.size() > limits::kExpressionTerms) {
      return LimitExceeded("with those of the other roles it is over the limit of {} terms",
                           limits::kExpressionTerms);
    }
    any = any ? Combine(Opcode::kOr, *std::move(any), one) : std::move(one);
    return absl::OkStatus();
  };
  for (const auto& [role, grant] : grants) {
    if (const absl::Status added = add(grant->rule); !added.ok()) {
      return PermissionDenied(
          R"(permission denied: the rule of role "{}" for table "{}" cannot be applied: {})",
          Excerpt(role->name), Excerpt(table.name), Message(added));
    }
  }
  return any;
}

// sys.tables has counts, so it lists only the tables that are read whole.
Expression Rights::ListedTables(const Schema& list) const {
  std::vector<Value> ids;
  for (const SchemaPtr& table : catalogue().tables) {
    if (list.id == kTablesTable ? ReadsAllOf(*table)
                                : table->is_view() && HasGrant(Use::kRead, table->name)) {
      ids.emplace_back(int64_t{Raw(table->id)});
    }
  }
  if (ids.empty()) return Expression::OfConstant(false, kBoolType);
  Expression listed = Expression::OfColumn(*list.FindColumn("id"), kInt64Type);
  listed.AppendIn(listed.root(), std::make_shared<const ValueSet>(kInt64Type, ids));
  return listed;
}

// Writes.

absl::StatusOr<std::vector<RowRules>> Rights::RulesFor(const WriteBatch& batch) const {
  if (admin_) return std::vector<RowRules>();
  std::vector<Uses> by_group(batch.groups().size());
  for (const Operation& operation : batch.operations()) {
    Uses& uses = by_group[operation.group];
    (IsWrite(operation.kind) ? uses.writes : uses.reads) = true;
  }
  absl::btree_map<TableId, Uses> by_table;
  for (size_t group = 0; group < by_group.size(); ++group) {
    Uses& uses = by_table[batch.groups()[group].table];
    uses = {uses.reads || by_group[group].reads, uses.writes || by_group[group].writes};
  }
  return RulesFor(by_table);
}

// The WHERE of an UPDATE or a DELETE tells of the rows, by the number that it matches.
absl::StatusOr<std::vector<RowRules>> Rights::RulesFor(const WritePlan& plan) const {
  absl::btree_map<TableId, Uses> by_table;
  for (const auto& write : plan.writes) {
    Uses& uses = by_table[std::visit([](const auto& one) { return one.table->id; }, write)];
    uses = {uses.reads || std::holds_alternative<MutationPlan>(write), true};
  }
  return admin_ ? std::vector<RowRules>() : RulesFor(by_table);
}

absl::StatusOr<std::vector<RowRules>> Rights::RulesFor(
    const absl::btree_map<TableId, Uses>& uses) const {
  std::vector<RowRules> all;
  for (const auto& [id, use] : uses) {
    const SchemaPtr table = catalogue().Find(id);
    if (!table || (!use.reads && !use.writes)) continue;  // Routing refuses the first.
    if (!CheckName(table->name).ok() || catalogue().restore.Has(id)) {
      return PermissionDenied(R"(permission denied: no role of user "{}" may use table {})",
                              Excerpt(claims_.subject), Raw(id));
    }
    Rule writable;
    if (use.writes) {
      LG_ASSIGN_OR_RETURN(writable, RuleOf(Use::kWrite, *table));
    }
    Rule visible = writable;
    if (use.reads || HasGrant(Use::kRead, table->name)) {
      LG_ASSIGN_OR_RETURN(visible, RuleOf(Use::kRead, *table));
    }
    if (visible.condition || writable.condition) {
      all.push_back({id, visible.condition, writable.condition});
    }
  }
  return all;
}

void Rights::Redact(GridStatus& status) const {
  if (admin_) return;
  status.nodes.clear();
  status.gateways.clear();
  if (!status.reasons.empty()) status.reasons = {"an admin can see why the grid is not ready"};
  for (GridStatus::Partition& partition : status.partitions) {
    partition = {.id = partition.id,
                 .committed = partition.committed,
                 .lag = partition.lag,
                 .state = partition.state};
  }
  std::erase_if(status.tables, [&](const auto& table) { return !CheckName(table.name).ok(); });
  for (GridStatus::Table& table : status.tables) {
    if (!ReadsAllOf({.name = table.name})) table.rows.reset();
  }
}

WriterId Rights::OwnWriter(WriterId chosen) const {
  if (!user_ || chosen == WriterId{}) return chosen;
  if (std::exchange(last_writer_.first, chosen) == chosen) return last_writer_.second;
  const std::string both = fmt::format("{} {}", Raw(chosen), *user_);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(both.data()), both.size(), digest.data());
  uint64_t id = 0;
  std::memcpy(&id, digest.data(), sizeof id);
  return last_writer_.second = WriterId{id | 1};
}

}  // namespace livegrid::gateway
