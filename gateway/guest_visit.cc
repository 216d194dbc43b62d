#include "gateway/guest_visit.h"

#include <optional>
#include <utility>

#include "common/query/sql.h"
#include "gateway/archive/backup_stream.h"
#include "gateway/archive/history_stream.h"
#include "gateway/commons.h"
#include "gateway/routing/batch_stream.h"
#include "gateway/services.h"
#include "gateway/session/session.h"

namespace livegrid::gateway {
namespace {

class GuestVisit final : public Visit {
 public:
  GuestVisit(Services& services, GuestPtr guest)
      : services_(services), context_(services.context), guest_(std::move(guest)) {}

  void Renew(std::string_view token) override {
    services_.guests.Renew(*guest_, std::string(token));
  }

  void WatchEnd(Callback<absl::Status> on_end) override {
    watch_.emplace(*guest_, [this, on_end = std::move(on_end)]() mutable {
      if (const absl::Status end = guest_->Check(); !end.ok()) on_end(end);
    });
  }

  Time paused_until() const override { return guest_->account()->paused_until(); }

  void Spend(Duration time) override { guest_->account()->SpendOther(context_.loop.Now(), time); }
  void Hold(size_t bytes) override { holding_.Track(bytes); }
  absl::Status CheckRoomFor(size_t bytes) const override {
    return guest_->account()->CheckRoomFor(bytes);
  }

  std::unique_ptr<SessionStream> OpenSession() override {
    return std::make_unique<Session>(services_.hub, guest_);
  }

  std::unique_ptr<WriteStream> OpenWriteStream() override {
    return std::make_unique<BatchStream>(context_.loop, services_.router, context_.counters,
                                         guest_);
  }

  void RunSql(SqlRequest request, Callback<SqlResponse> done) override {
    Services& services = services_;
    const uint64_t id = ++services.last_script;
    const auto open_session = [&services, guest = guest_] {
      return std::make_unique<Session>(services.hub, guest);
    };
    services.scripts[id] = std::make_unique<Script>(
        Script::Context{context_.loop, guest_, open_session, services.router, services.editor,
                        context_.commons->roster, context_.counters, context_.functions},
        std::move(request), [&services, id, done = std::move(done)](SqlResponse response) mutable {
          services.scripts.erase(id);
          done(std::move(response));
        });
  }

  void Describe(std::string table, Callback<absl::StatusOr<SchemaPtr>> done) override {
    if (Refuse(guest_->Check(), done)) return;
    absl::StatusOr<SchemaPtr> schema =
        FindTable(table, services_.router.map().catalogue, &guest_->rights());
    if (Refuse(services_.router.VouchFor(schema.status()), done)) return;
    PostingTo(context_.loop, std::move(done))(std::move(schema));
  }

  void GetStatus(Callback<absl::StatusOr<GridStatus>> done) override {
    if (Refuse(guest_->Check(), done)) return;
    services_.administrator.GetStatus(
        [guest = guest_, done = std::move(done)](absl::StatusOr<GridStatus> status) mutable {
          if (status.ok()) guest->rights().Redact(*status);
          done(std::move(status));
        });
  }

  void Administer(AdminRequest request, Callback<absl::StatusOr<AdminResponse>> done) override {
    const bool restores = request.action >= AdminRequest::Action::kStartRestore;
    if (Refuse(guest_->Check(), done) ||
        Refuse(guest_->rights().CheckAdmin(restores ? "restore a backup" : "change the cluster"),
               done)) {
      return;
    }
    restores ? services_.restorer.Run(std::move(request), std::move(done))
             : services_.administrator.Administer(std::move(request), std::move(done));
  }

  std::unique_ptr<PageStream<Buffer>> OpenBackup() override {
    return OpenBackupStream(services_.router, context_.counters, guest_);
  }

  std::unique_ptr<PageStream<HistoryPage>> OpenHistory(HistoryRequest request) override {
    return OpenHistoryStream({services_.router, context_.counters, context_.functions}, guest_,
                             std::move(request));
  }

 private:
  // Answers with `cause`, if that is an error.
  template <typename T>
  bool Refuse(const absl::Status& cause, Callback<absl::StatusOr<T>>& done) {
    if (cause.ok()) return false;
    context_.counters.CountError(cause);
    PostingTo(context_.loop, std::move(done))(cause);
    return true;
  }

  Services& services_;
  const GatewayContext& context_;
  GuestPtr guest_;
  Holding holding_{*guest_->account()};
  std::optional<Guest::Watch> watch_;
};

}  // namespace

std::unique_ptr<Visit> MakeVisit(Services& services, GuestPtr guest) {
  return std::make_unique<GuestVisit>(services, std::move(guest));
}

}  // namespace livegrid::gateway
