#include <charconv>

#include "common/base/limits.h"
#include "gateway/adapters/http/web_call.h"
#include "gateway/door/notice_json.h"

namespace livegrid::gateway {
namespace {

class SqlOverHttp final : public WebCall {
 public:
  using WebCall::WebCall;

 private:
  // A write that is under way is owed its outcome.
  void OnVisitEnded(const absl::Status& /*cause*/) override {}

  // The body is read only for someone who may send one.
  void Begin() override {
    if (const absl::Status prepared = Prepare(); !prepared.ok()) return End(prepared);
    exchange().Read(limits::kSqlBytes,
                    OnLoop([this](absl::StatusOr<std::string> body) { Run(std::move(body)); }));
  }

  absl::Status Prepare() {
    LG_RETURN_IF_ERROR(Admit(token()));
    LG_ASSIGN_OR_RETURN(request_.parameters, arguments().Parameters());
    LG_ASSIGN_OR_RETURN(request_.attempt, arguments().GivenAttempt());
    size_t length = 0;
    const std::string_view stated = exchange().request().Header("content-length");
    if (std::from_chars(stated.begin(), stated.end(), length).ec != std::errc()) {
      length = limits::kSqlBytes;
    }
    LG_RETURN_IF_ERROR(visit().CheckRoomFor(length));
    if (length <= limits::kSqlBytes) visit().Hold(length);
    return absl::OkStatus();
  }

  void Run(absl::StatusOr<std::string> body) {
    if (!body.ok()) {
      HttpResponse refusal = ErrorResponse(body.status());
      refusal.status = 413;
      return Respond(std::move(refusal));
    }
    request_.statements = *std::move(body);
    visit().RunSql(std::move(request_), WhileOpen([this](const SqlResponse& response) {
                     std::string json = "{";
                     const absl::Status error =
                         AppendResults(response, arguments().numbers(), json);
                     visit().Hold(json.size());
                     Respond(JsonResponse(error, std::move(json += "}\n")));
                   }));
  }

  SqlRequest request_;
};

}  // namespace

std::unique_ptr<WebCall> MakeSqlCall(WebLane& lane, WebRequest request) {
  return std::make_unique<SqlOverHttp>(lane, std::move(request));
}

}  // namespace livegrid::gateway
