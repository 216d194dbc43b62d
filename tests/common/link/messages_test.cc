// What the bodies of messages keep, and what becomes of damaged ones.
#include "common/link/messages.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <fstream>
#include <random>
#include <set>
#include <tuple>

#include "common/base/limits.h"
#include "common/query/evaluator.h"
#include "common/query/functions/function.h"
#include "common/query/results/one_shot_result.h"
#include "common/query/results/result_shape.h"
#include "tests/common/link/samples.h"

namespace livegrid::test {
namespace {

using testing::HasSubstr;
using Strings = std::vector<std::string>;

class Messages : public SampleTest {
 protected:
  template <typename Body>
  static std::string BytesOf(const Body& body) {
    const Buffer message = link::Encode(link::Kind::kAnswer, link::CallId{1}, body);
    return std::string(message.view().substr(sizeof(link::Envelope)));
  }
  template <typename Body>
  absl::StatusOr<Body> Trip(const Body& body) const {
    return link::Decode<Body>(Buffer(BytesOf(body)), map_);
  }

  // No truncation is accepted. What is accepted with a changed byte goes to `use`.
  template <typename Body>
  void Damage(const Body& body, const std::type_identity_t<std::function<void(Body)>>& use = {}) {
    const std::string bytes = BytesOf(body);
    ASSERT_TRUE(IsOk(Trip(body)));
    EXPECT_FALSE(link::Decode<Body>(Buffer(bytes + '\0'), map_).ok());
    for (size_t place = 0; place < bytes.size(); ++place) {
      EXPECT_TRUE(
          absl::IsDataLoss(link::Decode<Body>(Buffer(bytes.substr(0, place)), map_).status()))
          << typeid(Body).name() << " cut to " << place;
      for (const int change : {1, 2, 3, 4, 7, 8, 16, 128, 255}) {
        std::string damaged = bytes;
        damaged[place] = static_cast<char>(damaged[place] ^ change);
        const absl::StatusOr<Body> decoded = link::Decode<Body>(Buffer(damaged), map_);
        if (decoded.ok() && use) use(*decoded);
      }
    }
  }

  WriteRequest StatementRequest(std::string_view statement, bool in_transaction) const {
    WriteRequest request = BatchRequest({1, 1}, {1});
    auto work = std::make_shared<WriteWork>(in_transaction ? *request.work : WriteWork());
    work->transaction = in_transaction;
    work->mutations = {{Mutation(statement), in_transaction ? 1U : 0U}};
    request.work = work;
    return request;
  }

  std::string Evaluate(const Expression& expression) const {
    Column values(expression.type());
    Evaluator().Compute(Shape(expression), ViewsOf(rows_), 0, rows_.front().size(), values);
    return Shown(std::array{values.view()});
  }

  // The node's part runs on one plan, and the gateway's on the other.
  std::string Reduce(const SelectPlan& on_node, const SelectPlan& on_gateway) const {
    OneShotResult node(on_node, limits::kMiB);
    OneShotResult gateway(on_gateway, limits::kMiB);
    absl::Status status = node.Add(ViewsOf(rows_), std::vector<Match>{{0}, {1}, {2}, {3}});
    while (status.ok() && node.has_partial()) {
      status = gateway.Merge(node.TakePartial(limits::kMiB));
    }
    if (status.ok()) status = gateway.Finish();
    if (!status.ok()) return status.ToString();
    const std::vector<Column> result = gateway.TakeRows(limits::kMiB);
    return Shown(ViewsOf(result));
  }

  void ExpectSameAfterTrip(const SelectPlan& plan, std::string_view query) const {
    const auto shared = std::make_shared<const SelectPlan>(plan);
    const absl::StatusOr<ScanRequest> got = Trip(ScanRequest{
        map_.version, plan.table->id, {}, {ExpressionPtr(shared, &shared->condition)}, shared});
    ASSERT_TRUE(IsOk(got)) << query;
    const SelectPlan& copy = *got->pushed_down;
    EXPECT_EQ(got->conditions.at(0)->Fingerprint(), plan.condition.Fingerprint()) << query;
    EXPECT_EQ(ResultShape(copy).fingerprint, ResultShape(plan).fingerprint) << query;
    EXPECT_EQ(std::tie(copy.window, copy.unselected), std::tie(plan.window, plan.unselected));
    if (*plan.table != table()) return;
    EXPECT_EQ(Evaluate(copy.condition), Evaluate(plan.condition)) << query;
    if (plan.is_derived()) {
      EXPECT_EQ(Reduce(copy, plan), Reduce(plan, plan)) << query;
    } else {
      EXPECT_EQ(Evaluate(copy.outputs[0].expression), Evaluate(plan.outputs[0].expression))
          << query;
    }
  }

  void ExpectSameAfterTrip(const MutationPlan& plan, std::string_view statement) const {
    auto work = std::make_shared<WriteWork>();
    work->mutations = {{plan}};
    const auto got = Trip(WriteRequest{.map_version = map_.version, .work = work});
    ASSERT_TRUE(IsOk(got)) << statement;
    const MutationPlan& copy = got->work->mutations.at(0).plan;
    EXPECT_EQ(std::tie(*copy.table, copy.expected), std::tie(*plan.table, plan.expected));
    EXPECT_EQ(copy.condition.Fingerprint(), plan.condition.Fingerprint()) << statement;
    EXPECT_TRUE(std::ranges::equal(copy.assignments, plan.assignments, [](auto& a, auto& b) {
      return a.column == b.column && a.value.Fingerprint() == b.value.Fingerprint();
    })) << statement;
  }

  // Returns how many plans there were to send. A CREATE TABLE takes effect.
  size_t Check(const std::string& statement) {
    absl::StatusOr<Plan> plan = Compile(statement, map_.catalogue, {.now = Time()});
    if (!plan.ok()) return 0;
    if (auto* create = std::get_if<CreateTablePlan>(&*plan)) {
      Catalogue& catalogue = map_.catalogue;
      std::erase(catalogue.tables, catalogue.Find(create->schema.name));
      create->schema.id = std::exchange(catalogue.next_id, Next(catalogue.next_id));
      catalogue.tables.push_back(std::make_shared<Schema>(create->schema));
    }
    if (const auto* query = std::get_if<SelectPlan>(&*plan)) {
      ExpectSameAfterTrip(*query, statement);
      return 1;
    }
    size_t plans = 0;
    if (const auto* writes = std::get_if<WritePlan>(&*plan)) {
      for (const auto& write : writes->writes) {
        if (!std::holds_alternative<MutationPlan>(write)) continue;
        ExpectSameAfterTrip(std::get<MutationPlan>(write), statement);
        ++plans;
      }
    }
    return plans;
  }

  const std::vector<Column> rows_ = Rows();
};

// Each operation on a line, with its route, its place in the whole batch and its row.
Strings OperationsOf(const WriteWork& work) {
  Strings lines;
  std::vector<uint32_t> next_rows(work.batch.groups().size());
  for (const Operation& operation : work.batch.operations()) {
    const size_t i = lines.size();
    const RowGroup& group = work.batch.groups()[operation.group];
    const uint32_t row = next_rows[operation.group]++;
    lines.push_back(fmt::format(
        "{} to {}: kind {}, joined {}, version {}, columns {} = {}, {}",
        work.origins.empty() ? i : work.origins[i], Raw(work.routes[i]), Raw(operation.kind),
        operation.joined, Raw(work.batch.required_version(i)), fmt::join(group.columns, " "),
        QuoteValue(group.rows[0].Get(row)), QuoteValue(group.rows[1].Get(row))));
  }
  return lines;
}

TEST_F(Messages, ANodeGetsExactlyTheOperationsOfItsPartitions) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<uint16_t> routes(random() % 40);
    for (uint16_t& route : routes) route = random() % 9 == 0 ? Raw(kNoPartition) : random() % 4;
    std::vector<uint16_t> linked = {0, 1, 2, 3};
    WriteRequest request = BatchRequest(routes, linked);
    const Strings all = OperationsOf(*request.work);
    // Each share is taken from the one before.
    while (!linked.empty()) {
      Strings expected;
      for (size_t i = 0; i < routes.size(); ++i) {
        if (std::ranges::count(linked, routes[i]) != 0) expected.push_back(all[i]);
      }
      request = Unwrap(Trip(request));
      ASSERT_EQ(OperationsOf(*request.work), expected);
      const auto dropped = static_cast<ptrdiff_t>(random() % linked.size());
      linked.erase(linked.begin() + dropped);
      request.links.erase(request.links.begin() + dropped);
    }
  }
}

TEST_F(Messages, ATransactionKeepsItsStatementsInTheirPlaces) {
  const WriteRequest sent = StatementRequest("update t set i = i + 1 where id = 1 expect 1", true);
  const WriteRequest got = Unwrap(Trip(sent));
  EXPECT_TRUE(got.work->transaction);
  EXPECT_EQ(got.work->mutations.at(0).before_operation, 1);
  EXPECT_EQ(got.work->mutations.at(0).plan.expected, 1);
  EXPECT_EQ(OperationsOf(*got.work), OperationsOf(*sent.work));
}

TEST_F(Messages, BatchesAndRecordsAreReadInPlace) {
  const auto lies_in = [](const Buffer& part, const Buffer& whole) {
    return part.data() > whole.data() && part.data() + part.size() <= whole.data() + whole.size();
  };
  const Buffer write(BytesOf(BatchRequest({0, 1, 2}, {0, 2})));
  EXPECT_TRUE(lies_in(Unwrap(link::Decode<WriteRequest>(write, map_)).work->batch.bytes(), write));
  using Records = std::vector<ChangeRecord>;
  const Buffer log(BytesOf(Records{SampleRecord(1, 1)}));
  EXPECT_TRUE(lies_in(Unwrap(link::Decode<Records>(log, map_)).at(0).bytes(), log));
}

TEST_F(Messages, AWriteWhosePartsDisagreeIsRefused) {
  const auto error_after = [&](const std::function<void(WriteRequest&, WriteWork&)>& change) {
    WriteRequest request = BatchRequest({0, 1, 1}, {0, 1});
    auto work = std::make_shared<WriteWork>(*request.work);
    request.work = work;
    change(request, *work);
    return ErrorOf(Trip(request));
  };
  EXPECT_THAT(error_after([](auto& request, auto&) { request.links.push_back({PartitionId{4}}); }),
              HasSubstr("there is no partition 4"));
  EXPECT_THAT(error_after([](auto& request, auto&) { request.links.push_back({PartitionId{1}}); }),
              HasSubstr("linked twice"));
  EXPECT_THAT(error_after([](auto&, auto& work) { work.routes.pop_back(); }), HasSubstr("routes"));
  EXPECT_THAT(error_after([](auto&, auto& work) { work.routes[2] = PartitionId{0}; }),
              HasSubstr("not routed to one partition"));
  EXPECT_THAT(error_after([](auto&, auto& work) { work.origins = {1, 2}; }), HasSubstr("origins"));
  EXPECT_THAT(error_after([](auto&, auto& work) { work.origins = {1, 3, 3}; }),
              HasSubstr("origins"));
  EXPECT_THAT(
      error_after([&](auto&, auto& work) { work.mutations = {{Mutation("delete from t")}}; }),
      HasSubstr("not alone"));
}

TEST_F(Messages, APlanMayLackNewColumnsOfItsTableButNotDifferFromIt) {
  const ScanRequest scan = ScanOf("select max(f) from t where i > 1", true);
  const WriteRequest write = StatementRequest("delete from t where i > 1", false);
  auto changed = std::make_shared<Schema>(table());
  map_.catalogue.tables.front() = changed;
  changed->columns.push_back({"added", kStringType});
  EXPECT_TRUE(IsOk(Trip(scan)));
  EXPECT_TRUE(IsOk(Trip(write)));
  changed->columns[2].type = kStringType;
  EXPECT_THAT(ErrorOf(Trip(scan)), HasSubstr("reads column 2 as INT64"));
  EXPECT_THAT(ErrorOf(Trip(write)), HasSubstr("other columns than its table has"));
}

TEST_F(Messages, DamageIsAnErrorAndNeverACrash) {
  const Tenure tenure{PartitionId{1}, Epoch{3}};
  const std::vector<ChangeRecord> records = {SampleRecord(1, 5), SampleRecord(1, 6)};
  Damage(link::Failure{NotFound("no such thing")});
  Damage(link::CallId{7});
  Damage(link::Backlog{0.5});
  Damage(BatchRequest({0, 1, 1, 2, 3, 0}, {0, 1, 2, 3}));
  Damage(BatchRequest({0, 1, 1, 2, 3, 0}, {0, 1}));
  Damage(WriteOutcome{3, {{1, AlreadyExists("id = 1")}}});
  Damage(Page(true), [](const ScanPage& page) { Shown(page.rows.columns()); });
  Damage(LogRequest{{{PartitionId{1}, Sequence{4}, Sequence{8}}}, 999, MapVersion{5}});
  Damage(records);
  Damage(HeadsRequest{MapVersion{4}, {PartitionId{2}}});
  Damage(NodeHeads{{{{PartitionId{2}, Sequence{9}}, {{TableId{1}, 1000}}}}});
  Damage(std::vector<StoredReplica>{{PartitionId{3}, Epoch{4}, Sequence{5}}});
  Damage(AlignRequest{tenure, {{Epoch{2}, Sequence{7}}}, Sequence{11}});
  Damage(AlignResponse{AlignResponse::Verdict::kAhead, Sequence{12}});
  Damage(AppendRequest{{{tenure, Sequence{4}, records}}});
  Damage(AppendResponse{{1, 0, 1}});
  Damage(CopyRequest{.tenure = tenure, .pieces = {Buffer("piece")}, .records = records});
}

TEST_F(Messages, ADamagedPlanThatIsAcceptedCanBeRun) {
  size_t ran = 0;
  for (const char* query :
       {"select s || 'x', d * d + 1, -f from t where i in (1, 2, 3, 4, 7) or s like 'a_' escape "
        "'!' "
        "order by d % 2 desc, ts limit 3",
        "select distinct count(*), sum(distinct d), avg(i), min(s) from t where not b or y is null "
        "group by date_trunc('day', ts) having max(f) > 0",
        "select case when b then upper(s) else cast(i as string) end, coalesce(d, 1), round(d, 1), "
        "nullif(i, 7), s like s from t where cast(f as decimal(20,3)) < d order by 1 limit 2"}) {
    Damage(ScanOf(query, true), [&](const ScanRequest& scan) {
      if (scan.table != table().id || scan.map_version > map_.version) return;
      for (const ExpressionPtr& condition : scan.conditions) Evaluate(*condition);
      Reduce(*scan.pushed_down, *scan.pushed_down);
      ++ran;
    });
  }
  Damage(StatementRequest("update t set s = substr(s, i), d = d - i where ts > '2001-01-01'", true),
         [&](const WriteRequest& write) {
           if (!write.work->mutations.at(0).refusal.ok()) return;  // For an unknown function.
           const MutationPlan& plan = write.work->mutations.at(0).plan;
           if (plan.table->id != table().id || write.map_version > map_.version) return;
           Evaluate(plan.condition);
           for (const auto& assignment : plan.assignments) Evaluate(assignment.value);
           ++ran;
         });
  EXPECT_GT(ran, 1000);
}

TEST_F(Messages, TheExamplesOfTheSqlReferenceAreTheSameAfterTheTrip) {
  std::ifstream reference("docs/sql.md");
  std::string script;
  size_t plans = 0;
  bool in_block = false;
  for (std::string line; std::getline(reference, line);) {
    if (line.starts_with("```")) {
      in_block = line == "```sql";
    } else if (in_block) {
      script += line + "\n";
    } else if (line.starts_with('|') && line.ends_with("` |")) {
      const Strings parts = absl::StrSplit(absl::StrReplaceAll(line, {{"\\|", "|"}}), '`');
      if (parts.size() >= 5) plans += Check("select " + parts[parts.size() - 4] + " from t");
    }
  }
  for (const ScriptStatement& statement : SplitScript(script)) {
    plans += Check(std::string(statement.text));
  }
  EXPECT_GT(plans, 50);
}

// The reference's examples are mostly constants, which leave no instruction to send.
TEST_F(Messages, EveryOperatorAndFunctionIsTheSameAfterTheTripWhateverItsOperands) {
  const Strings operands = {"i",
                            "f",
                            "d",
                            "s",
                            "y",
                            "ts",
                            "b",
                            "2",
                            "1.5",
                            "2e0",
                            "'a%'",
                            "null",
                            "'2024-01-31'",
                            "null::string",
                            "null::decimal(5,1)",
                            "(1 / 0)"};
  Strings forms = {"-$a",
                   "not $a",
                   "$a is null",
                   "$a between $b and $a",
                   "$a like $b escape $b",
                   "$a ilike 'A!%_' escape '!'",
                   "$a in ($b, $b, $b, $b, $b, null)",
                   "case when b then $a else $b end",
                   "case $a when $b then s end",
                   "$a + interval '1 day'",
                   "count(distinct $a)",
                   "sum($a)",
                   "avg($a)",
                   "min($a)"};
  for (const char* name :
       {"+", "-", "*", "/", "%", "=", "<", "and", "or", "||", "like", "ilike", "~"}) {
    forms.push_back(fmt::format("$a {} $b", name));
  }
  for (const char* type :
       {"bool", "int64", "double", "decimal(9,3)", "string", "bytes", "timestamp"}) {
    forms.push_back(fmt::format("cast($a as {})", type));
  }
  std::set<std::string> statements;
  for (const Function& function : Functions()) {
    Strings arguments(function.parameters.empty() ? 2 : function.parameters.size(), "$b");
    arguments.front() = function.unit.empty() ? "$a" : fmt::format("'{}', $a", function.unit);
    forms.push_back(fmt::format("{}({})", function.name, fmt::join(arguments, ", ")));
  }
  for (const std::string& a : operands) {
    for (const std::string& b : operands) {
      for (const std::string& form : forms) {
        statements.insert("select " + absl::StrReplaceAll(form, {{"$a", a}, {"$b", b}}) +
                          " from t");
      }
      statements.insert(fmt::format("update t set {} = {} where {}", a, b, b));
      statements.insert(fmt::format("update t set {} = {}", a, b));
    }
    statements.insert(fmt::format("select distinct {0}, max({0}) from t group by 1 order by 2", a));
    statements.insert(fmt::format("select id from t where {0} order by {0} limit 2 offset 1", a));
  }
  size_t plans = 0;
  for (const std::string& statement : statements) plans += Check(statement);
  EXPECT_GT(plans, 2000);
}

TEST_F(Messages, AFunctionOfALaterReleaseFailsOnlyTheCallThatUsesIt) {
  const auto plan = PlanOf<SelectPlan>("select id from t where lower(s) = 'ab'");
  const std::string bytes = BytesOf(ScanRequest{
      map_.version, plan.table->id, {}, {std::make_shared<const Expression>(plan.condition)}});
  const Buffer later(absl::StrReplaceAll(bytes, {{"lower", "title"}}));
  const absl::Status refusal = link::Decode<ScanRequest>(later, map_).status();
  EXPECT_TRUE(absl::IsUnimplemented(refusal));
  EXPECT_THAT(ErrorOf(refusal), HasSubstr("it has no such form of title(); upgrade it"));
}

TEST_F(Messages, NoTwoFormsOfAFunctionTravelAlike) {
  std::set<std::tuple<std::string_view, std::string_view, std::vector<TypeKind>>> forms;
  for (const Function& form : Functions()) {
    EXPECT_TRUE(forms.emplace(form.name, form.unit, form.parameters).second) << form.name;
  }
}

}  // namespace
}  // namespace livegrid::test
