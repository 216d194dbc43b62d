#pragma once

#include <memory>
#include <string>
#include <utility>

#include "common/api/visit.h"

namespace livegrid::test {

// Passes every call of a GatewayApi on to another.
template <typename Base>
class Forwarding : public Base {
 public:
  explicit Forwarding(GatewayApi& far) : far_(far) {}

  std::unique_ptr<SessionStream> OpenSession() override { return far_.OpenSession(); }
  std::unique_ptr<WriteStream> OpenWriteStream() override { return far_.OpenWriteStream(); }
  void RunSql(SqlRequest request, Callback<SqlResponse> done) override {
    far_.RunSql(std::move(request), std::move(done));
  }
  void Describe(std::string table, Callback<absl::StatusOr<SchemaPtr>> done) override {
    far_.Describe(std::move(table), std::move(done));
  }
  void GetStatus(Callback<absl::StatusOr<GridStatus>> done) override {
    far_.GetStatus(std::move(done));
  }
  void Administer(AdminRequest request, Callback<absl::StatusOr<AdminResponse>> done) override {
    far_.Administer(std::move(request), std::move(done));
  }

 private:
  GatewayApi& far_;
};

// Lets anyone in to a gateway that has no archive.
class OpenHost final : public Forwarding<GatewayHost> {
 public:
  using Forwarding::Forwarding;

  // What doors have charged their visits.
  Duration spent() const { return spent_; }
  // From the first charge on, and for ever.
  void PauseOnceCharged() { pauses_ = true; }

  absl::StatusOr<std::unique_ptr<Visit>> Admit(std::string_view /*token*/) override {
    return std::make_unique<OpenVisit>(*this);
  }

 private:
  class OpenVisit final : public Forwarding<Visit> {
   public:
    explicit OpenVisit(OpenHost& host) : Forwarding(host), host_(host) {}

    void Renew(std::string_view /*token*/) override {}
    void WatchEnd(Callback<absl::Status> /*on_end*/) override {}
    Time paused_until() const override {
      return host_.pauses_ && host_.spent_ > Duration::zero() ? Time::max() : Time();
    }
    void Spend(Duration time) override { host_.spent_ += time; }
    void Hold(size_t /*bytes*/) override {}
    absl::Status CheckRoomFor(size_t /*bytes*/) const override { return absl::OkStatus(); }
    std::unique_ptr<PageStream<Buffer>> OpenBackup() override { return nullptr; }
    std::unique_ptr<PageStream<HistoryPage>> OpenHistory(HistoryRequest /*request*/) override {
      return nullptr;
    }

   private:
    OpenHost& host_;
  };

  Duration spent_{};
  bool pauses_ = false;
};

}  // namespace livegrid::test
