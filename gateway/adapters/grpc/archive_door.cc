#include <memory>
#include <optional>

#include "common/wire/archive_codec.h"
#include "gateway/adapters/grpc/server_call.h"

namespace livegrid::gateway {
namespace {

using Service = v1::Grid::AsyncService;

// A message for each page, at the client's pace.
template <typename Request, typename Response, typename Page>
class PagedCall : public StreamingCall<Request, Response> {
 public:
  using StreamingCall<Request, Response>::StreamingCall;

 protected:
  virtual std::unique_ptr<PageStream<Page>> Open() = 0;

 private:
  void Release() final { pages_.reset(); }

  void Begin() final {
    pages_ = Open();
    OnWritten();
  }

  void OnWritten() final {
    pages_->Next(this->WhileOpen([this](const absl::StatusOr<std::optional<Page>>& page) {
      if (!page.ok() || !page->has_value()) return this->End(page.status());
      Response response;
      Encode(**page, response);
      this->Write(response);
    }));
  }

  std::unique_ptr<PageStream<Page>> pages_;
};

class BackupCall final : public PagedCall<v1::BackupRequest, v1::BackupResponse, Buffer> {
 public:
  using PagedCall::PagedCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestBackup, tag); }
  std::unique_ptr<PageStream<Buffer>> Open() override { return visit().OpenBackup(); }
};

class HistoryCall final : public PagedCall<v1::HistoryRequest, v1::HistoryResponse, HistoryPage> {
 public:
  using PagedCall::PagedCall;

 private:
  void Accept(void* tag) override { AcceptWith(loop().grid, &Service::RequestHistory, tag); }
  std::unique_ptr<PageStream<HistoryPage>> Open() override {
    return visit().OpenHistory(Decode(request()));
  }
};

}  // namespace

void OpenArchiveDoor(ServerLoop& first) {
  ServerCall::Listen<BackupCall>(first);
  ServerCall::Listen<HistoryCall>(first);
}

}  // namespace livegrid::gateway
