#include <optional>

#include "gateway/adapters/http/web_call.h"
#include "gateway/door/notice_json.h"
#include "gateway/door/single_query.h"

namespace livegrid::gateway {
namespace {

constexpr std::string_view kRetry = "retry: 1000\n\n";
// The ids that are no resume tokens.
constexpr std::string_view kPartial = "partial";
constexpr std::string_view kEnd = "end";

HttpResponse EventStream(std::string body) {
  return {.body = std::move(body),
          .content_type = "text/event-stream",
          .headers = {{"X-Accel-Buffering", "no"}}};  // For nginx.
}

std::string LastEvent(const absl::Status& cause) {
  // A fresh token can resume from the last id, and the old one is refused anyway.
  const bool resumable = absl::IsUnavailable(cause) || absl::IsUnauthenticated(cause);
  std::string text = resumable ? "data: {" : fmt::format("id: {}\ndata: {{", kEnd);
  AppendNotice({.kind = absl::IsUnavailable(cause) ? Notice::Kind::kStale : Notice::Kind::kError,
                .reason = cause},
               text);
  return text + "}\n\n";
}

// One query as server-sent events.
//
// A browser acts on each event as it comes, and after a break sends the last id that it saw. Only
// the end of a frame is a place to resume from, so the first event of a longer frame has an id that
// leads to a reset, and the last has the real one. A browser also asks again for a stream that has
// ended, until it gets 204.
class EventsCall final : public WebCall {
 public:
  using WebCall::WebCall;

 private:
  void Begin() override {
    if (const absl::Status admitted = Admit(token()); !admitted.ok()) return End(admitted);
    if (last_id() == kEnd) return Respond({.status = 204});
    AfterPause([this] {
      const absl::Status opened = Open();
      opened.ok() ? Advance() : End(opened);
    });
  }

  std::string_view last_id() const { return exchange().request().Header("last-event-id"); }

  absl::Status Open() {
    SingleQuery::Request request{.query = std::string(arguments().Text("query"))};
    if (request.query.empty()) return InvalidArgument("give the query in the URL, as ?query=...");
    LG_ASSIGN_OR_RETURN(request.parameters, arguments().Parameters());
    LG_ASSIGN_OR_RETURN(request.once, arguments().Flag("once"));
    LG_ASSIGN_OR_RETURN(request.every_change, arguments().Flag("every_change"));
    LG_ASSIGN_OR_RETURN(request.max_rate, arguments().Number("max_rate"));
    once_ = request.once;
    if (!once_) page_ = kRetry;
    if (last_id() == kPartial) {
      Add({.kind = Notice::Kind::kReset,
           .reason = Aborted("the last stream broke inside a frame")});
    } else {
      request.resume_token = last_id();
    }
    LG_ASSIGN_OR_RETURN(query_, SingleQuery::Open(visit(), std::move(request)));
    return absl::OkStatus();
  }

  void Say(const absl::Status& cause) override {
    if (streaming_) return exchange().Write(std::move(page_ += LastEvent(cause)), nullptr);
    Respond(absl::IsUnavailable(cause) && !once_ ? TryAgainEvents(cause) : ErrorResponse(cause));
  }

  void Advance() {
    const Time start = executor().Now();
    FillPage();
    ChargeSince(start);
    if (streaming_ && !page_.empty()) {
      return exchange().Write(std::exchange(page_, {}),
                              OnLoop([this] { AfterShortPause([this] { Advance(); }); }));
    }
    if (const std::optional<absl::Status>& end = query_->end()) return End(*end);
    query_->Receive(WhileOpen([this] { Advance(); }));
  }

  void FillPage() {
    while (page_.size() < kPageBytes) {
      const FrameReader::Event event = query_->Next();
      if (const auto* row = std::get_if<FrameReader::Row>(&event)) {
        BeginEventJson(row->event, *row->labels, arguments().numbers(), NextEvent());
      } else if (const auto* notice = std::get_if<Notice>(&event)) {
        Add(*notice);
      } else {
        return query_->frame_ends() ? EndFrame() : void();
      }
    }
  }

  void Add(const Notice& notice) {
    if (notice.kind == Notice::Kind::kStarted) return StartStream();
    AppendNotice(notice, NextEvent() += '{');
  }

  // Until the query is accepted, its refusal can still be the response.
  void StartStream() {
    if (std::exchange(streaming_, true)) return;
    exchange().Stream(WithHeaders(EventStream(""), headers()), ":\n\n");
  }

  // An event is held until it is known whether it ends its frame.
  std::string& NextEvent() {
    if (!held_.empty() && !std::exchange(inside_frame_, true)) AppendId(kPartial);
    Release();
    return held_;
  }

  void EndFrame() {
    if (const std::optional<std::string> token = query_->TakeToken(!held_.empty())) {
      AppendId(*token);
      if (held_.empty()) page_ += '\n';
    } else if (!held_.empty()) {
      AppendId(query_->end().has_value() ? kEnd : kPartial);
    }
    Release();
    inside_frame_ = false;
  }

  void AppendId(std::string_view id) { page_.append("id: ").append(id) += '\n'; }

  void Release() {
    if (!held_.empty()) page_.append("data: ").append(held_).append("}\n\n");
    held_.clear();
  }

  std::unique_ptr<SingleQuery> query_;
  bool once_ = false;
  bool streaming_ = false;
  std::string page_;
  std::string held_;           // Without its closing brace.
  bool inside_frame_ = false;  // Some of this frame's events have been released.
};

}  // namespace

std::unique_ptr<WebCall> MakeEventsCall(WebLane& lane, WebRequest request) {
  return std::make_unique<EventsCall>(lane, std::move(request));
}

HttpResponse TryAgainEvents(const absl::Status& cause) {
  return EventStream(std::string(kRetry) + LastEvent(cause));
}

}  // namespace livegrid::gateway
