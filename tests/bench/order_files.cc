// The orders workload as files, for `livegrid load` and `redis-cli --pipe`.
#include <fstream>

#include "cli/bench/workloads.h"
#include "cli/process/system_error.h"
#include "tests/bench/drivers.h"
#include "tests/bench/redis_commands.h"

namespace livegrid::peers {
namespace {

using cli::bench::Query;
using std::filesystem::path;

constexpr size_t kChangesInBatch = 4096;

absl::Status Write(const path& file, std::string_view text) {
  std::ofstream out(file, std::ios::binary);
  out << text;
  out.close();
  return out.good() ? absl::OkStatus() : cli::SystemError(file.string());
}

std::string TableCsv(std::span<const OrderTable::Row> rows) {
  std::string csv = "id,symbol,owner,side,price,volume\n";
  for (size_t id = 0; id < rows.size(); ++id) {
    const OrderTable::Row& row = rows[id];
    csv += fmt::format("{},{},{},{},{},{}\n", id, OrderTable::SymbolName(row.symbol),
                       OrderTable::OwnerName(row.owner), row.buys ? "buy" : "sell", PriceText(row),
                       row.volume);
  }
  return csv;
}

absl::Status WriteRows(std::span<const OrderTable::Row> rows, const path& folder) {
  std::string resp;
  for (uint32_t id = 0; id < rows.size(); ++id) AppendSetRow({id, rows[id]}, resp);
  LG_RETURN_IF_ERROR(Write(folder / "rows.resp", resp));
  return Write(folder / "rows.csv", TableCsv(rows));
}

absl::Status WriteChanges(OrderStream& stream, uint64_t count, const path& folder) {
  const Topics topics = Topics::OfQueries(0);
  std::string csv = "id,price,volume\n";
  std::string sets;
  std::string sets_and_messages;
  for (uint64_t change = 0; change < count;) {
    for (const Order& order : stream.Next(std::min<uint64_t>(kChangesInBatch, count - change))) {
      csv += fmt::format("{},{},{}\n", order.id, PriceText(order.row), order.row.volume);
      AppendSetChange(order, sets);
      AppendSetChange(order, sets_and_messages);
      AppendPublish(topics.name(topics.Of(order.row)), Payload::Of(change++, order),
                    sets_and_messages);
    }
  }
  LG_RETURN_IF_ERROR(Write(folder / "changes.resp", sets_and_messages));
  LG_RETURN_IF_ERROR(Write(folder / "changes-hset.resp", sets));
  return Write(folder / "changes.csv", csv);
}

absl::Status WriteQueries(std::span<const Query> queries, const OrderTable& table,
                          const path& folder) {
  const cli::bench::Answers answers(table);
  std::string sql;
  std::string csv = "query,id\n";
  for (size_t number = 0; number < queries.size(); ++number) {
    sql += queries[number].Text() + "\n";
    for (const uint32_t id : answers.Matching(queries[number])) {
      csv += fmt::format("{},{}\n", number, id);
    }
  }
  LG_RETURN_IF_ERROR(Write(folder / "answers.csv", csv));
  return Write(folder / "queries.sql", sql);
}

}  // namespace

absl::Status WriteOrderFiles(const Settings& settings, const path& folder, Report& report) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return cli::SystemError(folder.string(), error.value());

  OrderStream stream(settings.rows);
  LG_RETURN_IF_ERROR(Write(folder / "create.sql", std::string(OrderTable::kCreate) + "\n"));
  LG_RETURN_IF_ERROR(WriteRows(stream.rows(), folder));
  LG_RETURN_IF_ERROR(WriteChanges(stream, settings.changes, folder));
  LG_RETURN_IF_ERROR(Write(folder / "final.csv", TableCsv(stream.rows())));
  report.Add("changes", static_cast<int64_t>(settings.changes));
  return WriteQueries(cli::bench::OrderQueries(settings.queries), stream.table(), folder);
}

}  // namespace livegrid::peers
