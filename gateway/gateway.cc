#include "gateway/gateway.h"

#include <utility>

#include "gateway/commons.h"
#include "gateway/guest_visit.h"
#include "gateway/map_source.h"
#include "gateway/services.h"

namespace livegrid::gateway {
namespace {

class LoopGateway final : public Gateway {
 public:
  LoopGateway(GatewayContext context, ClusterMapPtr map)
      : services_(std::move(context), std::move(map)),
        own_(MakeVisit(services_, services_.guests.Insider())),
        map_source_(services_.context, services_.router, [this] { OnMap(); }) {}

  absl::StatusOr<std::unique_ptr<Visit>> Admit(std::string_view token) override {
    LG_ASSIGN_OR_RETURN(GuestPtr guest, services_.guests.Admit(token));
    return MakeVisit(services_, std::move(guest));
  }

  // A partition that is down is down for every gateway, and the others are still worth serving.
  absl::Status Readiness() const override {
    if (services_.router.out_of_touch()) {
      return Unavailable("no lvc-node answers; `livegrid status` says why");
    }
    const bool is_finding_out =
        !services_.hub->feed().started() && services_.hub->feed().staleness().ok();
    return is_finding_out ? Unavailable("waiting to hear from the partitions") : absl::OkStatus();
  }

  std::unique_ptr<SessionStream> OpenSession() override { return own_->OpenSession(); }
  std::unique_ptr<WriteStream> OpenWriteStream() override { return own_->OpenWriteStream(); }
  void RunSql(SqlRequest request, Callback<SqlResponse> done) override {
    own_->RunSql(std::move(request), std::move(done));
  }
  void Describe(std::string table, Callback<absl::StatusOr<SchemaPtr>> done) override {
    own_->Describe(std::move(table), std::move(done));
  }
  void GetStatus(Callback<absl::StatusOr<GridStatus>> done) override {
    own_->GetStatus(std::move(done));
  }
  void Administer(AdminRequest request, Callback<absl::StatusOr<AdminResponse>> done) override {
    own_->Administer(std::move(request), std::move(done));
  }

 private:
  void OnMap() {
    std::shared_ptr<Hub>& hub = services_.hub;
    if (services_.router.map().history != hub->feed().history()) {
      hub->CloseSessions(Unavailable("the grid has been recovered or restored"));
      hub = std::make_shared<Hub>(services_.context, services_.router, services_.administrator);
    }
    hub->OnMap();
    services_.editor.AnswerThoseSeen();
    if (services_.context.on_map) services_.context.on_map(services_.router.map());
  }

  Services services_;
  std::unique_ptr<Visit> own_;
  MapSource map_source_;
};

}  // namespace

Services::Services(GatewayContext given, ClusterMapPtr map)
    : context(std::move(given)),
      router(context.loop, context.nodes, std::move(map), context.counters, ~context.seed),
      guests({context.loop,
              context.commons->policy,
              context.commons->accounts,
              context.counters,
              {[this]() -> const ClusterMap& { return router.map(); }, context.functions}}),
      editor(context.loop, context.coordinator, router),
      administrator(
          {context.loop, context.coordinator, context.nodes,
           [this]() -> const ClusterMap& { return router.map(); },
           [this] { return hub->feed().started() ? hub->feed().position().get() : nullptr; },
           context.seed, context.coordinator_health}),
      hub(std::make_shared<Hub>(context, router, administrator)),
      restorer(router, editor) {}

std::unique_ptr<Gateway> StartGateway(const GatewayContext& context, ClusterMapPtr map) {
  GatewayContext complete = context;
  if (!complete.commons) complete.commons = std::make_shared<Commons>(nullptr, context.seed);
  return std::make_unique<LoopGateway>(std::move(complete), std::move(map));
}

}  // namespace livegrid::gateway
