#include "tests/simulation/reference_database.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "common/data/value_text.h"
#include "tests/simulation/long_number.h"

namespace livegrid::test {
namespace {

using Arguments = std::span<const Value>;

constexpr int kDecimalDigits = 38;

Value ValueOf(sqlite3_value* cell) {
  const int type = sqlite3_value_type(cell);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return int64_t{sqlite3_value_int64(cell)};
  if (type == SQLITE_FLOAT) return sqlite3_value_double(cell);
  const auto* first = static_cast<const char*>(sqlite3_value_blob(cell));
  std::string bytes(first, first + sqlite3_value_bytes(cell));
  return type == SQLITE_TEXT ? Value(std::move(bytes)) : Bytes{std::move(bytes)};
}

std::string CellText(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth ? "1" : "0";
  if (const auto* whole = std::get_if<int64_t>(&value)) return std::to_string(*whole);
  if (const auto* time = std::get_if<Timestamp>(&value)) return std::to_string(time->nanos);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}f", *real);
  if (const auto* bytes = std::get_if<Bytes>(&value)) {
    return "x" + absl::BytesToHexString(bytes->bytes);
  }
  if (IsNull(value)) return "NULL";
  std::string text = "'";
  AppendValueText(value, text);
  return text + "'";
}

LongNumber Exact(const Value& number) {
  if (const auto* real = std::get_if<double>(&number)) return LongNumber::Shortest(*real);
  if (const auto* whole = std::get_if<int64_t>(&number)) return LongNumber(std::to_string(*whole));
  return LongNumber(std::get<std::string>(number));
}

double Nearest(const Value& number) {
  if (const auto* real = std::get_if<double>(&number)) return *real;
  if (const auto* whole = std::get_if<int64_t>(&number)) return static_cast<double>(*whole);
  return std::strtod(std::get<std::string>(number).c_str(), nullptr);
}

Value Finite(double value) { return std::isfinite(value) ? Value(value + 0.0) : Null(); }

Value Within(int64_t digits, const LongNumber& number) {
  return number.digits() <= digits ? Value(number.Text()) : Null();
}

Value DecimalArithmetic(Arguments arguments) {
  const auto& op = std::get<std::string>(arguments[0]);
  const LongNumber a = Exact(arguments[1]);
  const LongNumber b = Exact(arguments[2]);
  if (op == "%") return b.is_zero() ? Null() : Within(kDecimalDigits, a % b);
  if (op == "*") return Within(kDecimalDigits, a * b);
  return Within(kDecimalDigits, a + (op == "+" ? b : -b));
}

Value CompareConstant(Arguments arguments) {
  const LongNumber decimal = Exact(arguments[0]);
  const LongNumber constant = Exact(arguments[1]);
  const LongNumber held = constant.AtScale(decimal.scale());
  if (held.Compare(constant) == 0 && held.digits() <= kDecimalDigits) {
    return int64_t{decimal.Compare(constant)};
  }
  const double a = Nearest(arguments[0]);
  const double b = Nearest(arguments[1]);
  return int64_t{a > b} - int64_t{a < b};
}

Value ToInt(Arguments arguments) {
  const auto* real = std::get_if<double>(arguments.data());
  const LongNumber number = Exact(arguments[0]);
  if (number.AtScale(0).Compare(number) != 0) return {};
  const std::string text = real ? fmt::format("{:.0f}", *real) : number.AtScale(0).Text();
  int64_t whole = 0;
  const bool fits =
      std::from_chars(text.data(), text.data() + text.size(), whole).ec == std::errc();
  return fits ? Value(whole) : Null();
}

Value ToDecimal(Arguments arguments) {
  const auto scale = static_cast<int>(std::get<int64_t>(arguments[2]));
  return Within(std::get<int64_t>(arguments[1]), Exact(arguments[0]).AtScale(scale));
}

struct Function {
  const char* name;
  Value (*call)(Arguments);  // None of them NULL.
};

constexpr auto kFunctions = std::to_array<Function>({
    {"whole", [](Arguments x) { return std::holds_alternative<int64_t>(x[0]) ? x[0] : Null(); }},
    {"finite", [](Arguments x) { return Finite(Nearest(x[0])); }},
    {"nearest", [](Arguments x) { return Finite(Nearest(x[0])); }},
    {"fmod", [](Arguments x) { return Finite(std::fmod(Nearest(x[0]), Nearest(x[1]))); }},
    {"decimal", DecimalArithmetic},
    {"compare", [](Arguments x) { return Value(int64_t{Exact(x[0]).Compare(Exact(x[1]))}); }},
    {"compare_constant", CompareConstant},
    {"to_int", ToInt},
    {"to_decimal", ToDecimal},
});

void SetResult(sqlite3_context* context, const Value& result) {
  if (const auto* whole = std::get_if<int64_t>(&result)) sqlite3_result_int64(context, *whole);
  if (const auto* real = std::get_if<double>(&result)) sqlite3_result_double(context, *real);
  if (const auto* text = std::get_if<std::string>(&result)) {
    sqlite3_result_text(context, sqlite3_mprintf("%s", text->c_str()), -1, sqlite3_free);
  }
}

void Call(sqlite3_context* context, int count, sqlite3_value** cells) {
  std::array<Value, 3> arguments;
  for (int i = 0; i < count; ++i) {
    arguments.at(i) = ValueOf(cells[i]);
    if (IsNull(arguments.at(i))) return;
  }
  SetResult(context, static_cast<const Function*>(sqlite3_user_data(context))->call(arguments));
}

void Refuse(sqlite3_context* context, int /*count*/, sqlite3_value** /*cells*/) {
  sqlite3_result_error_code(context, SQLITE_CONSTRAINT);
}

// The context holds a pointer to the sum, which is null until there is a value.
LongNumber*& SumOf(sqlite3_context* context) {
  return *static_cast<LongNumber**>(sqlite3_aggregate_context(context, sizeof(LongNumber*)));
}

void AddToSum(sqlite3_context* context, int /*count*/, sqlite3_value** cells) {
  const Value value = ValueOf(cells[0]);
  if (IsNull(value)) return;
  LongNumber*& sum = SumOf(context);
  if (sum == nullptr) {
    sum = new LongNumber(Exact(value));
  } else {
    *sum = *sum + Exact(value);
  }
}

void FinishSum(sqlite3_context* context) {
  const std::unique_ptr<LongNumber> sum(SumOf(context));
  if (sum) SetResult(context, Within(kDecimalDigits, *sum));
}

int CompareNumbers(void* /*data*/, int a_size, const void* a, int b_size, const void* b) {
  return LongNumber(std::string(static_cast<const char*>(a), a_size))
      .Compare(LongNumber(std::string(static_cast<const char*>(b), b_size)));
}

sqlite3* OpenInMemory() {
  sqlite3* database = nullptr;
  if (sqlite3_open(":memory:", &database) != SQLITE_OK) throw std::runtime_error("no SQLite");
  return database;
}

std::runtime_error Failure(sqlite3* database, const std::string& sql) {
  return std::runtime_error(fmt::format("SQLite: {} in {}", sqlite3_errmsg(database), sql));
}

}  // namespace

std::string RowText(std::span<const Value> row) {
  std::string text;
  for (const Value& value : row) text += (text.empty() ? "" : ", ") + CellText(value);
  return text;
}

ReferenceDatabase::ReferenceDatabase() : database_(OpenInMemory(), sqlite3_close) {
  for (const Function& function : kFunctions) {
    sqlite3_create_function(database_.get(), function.name, -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                            const_cast<Function*>(&function), Call, nullptr, nullptr);
  }
  sqlite3_create_function(database_.get(), "refuse", 0, SQLITE_UTF8, nullptr, Refuse, nullptr,
                          nullptr);
  sqlite3_create_function(database_.get(), "exact_sum", 1, SQLITE_UTF8, nullptr, nullptr, AddToSum,
                          FinishSum);
  sqlite3_create_collation(database_.get(), "number", SQLITE_UTF8, nullptr, CompareNumbers);
}

std::optional<uint64_t> ReferenceDatabase::Apply(const std::string& statements) {
  const auto run = [&](const std::string& sql) {
    const int result = sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr);
    if (result != SQLITE_OK && result != SQLITE_CONSTRAINT) throw Failure(database_.get(), sql);
    return result == SQLITE_OK;
  };
  const int before = sqlite3_total_changes(database_.get());
  if (run("begin; " + statements + "; commit")) {
    return sqlite3_total_changes(database_.get()) - before;
  }
  run("rollback");
  return std::nullopt;
}

Rows ReferenceDatabase::Query(const std::string& select, bool in_order) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(database_.get(), select.c_str(), -1, &statement, nullptr);
  if (statement == nullptr) throw Failure(database_.get(), select);
  Rows rows;
  std::vector<Value> row(sqlite3_column_count(statement));
  while (sqlite3_step(statement) == SQLITE_ROW) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = ValueOf(sqlite3_column_value(statement, static_cast<int>(i)));
    }
    rows.push_back(RowText(row));
  }
  if (sqlite3_finalize(statement) != SQLITE_OK) throw Failure(database_.get(), select);
  if (!in_order) std::ranges::sort(rows);
  return rows;
}

}  // namespace livegrid::test
