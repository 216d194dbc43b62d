#include "tests/support/link.h"

#include <algorithm>

namespace livegrid::test {

class Link::Stream final : public SessionStream {
 public:
  explicit Stream(Link& link) : link_(link), poll_(link.executor_, [this] { Poll(); }) {
    if (link.up_) far_ = link.far().OpenSession();
    link.streams_.push_back(this);
  }
  ~Stream() override { std::erase(link_.streams_, this); }

  void Send(SessionCommand command) override {
    if (far_) far_->Send(std::move(command));
  }
  void Receive(Callback<absl::StatusOr<FrameMessage>> done) override {
    receiver_ = std::move(done);
    if (link_.delay_ == Duration::zero()) return Wake();
    poll_.PullAt(link_.executor_.Now() + link_.delay_);
  }

  void Wake() { poll_.Pull(); }
  void Break() {
    far_.reset();
    Wake();
  }

 private:
  void Poll() {
    if (!receiver_) return;
    if (!far_) return std::exchange(receiver_, nullptr)(Unavailable("the link is down"));
    if (link_.stalled_ || std::exchange(asked_, true)) return;
    far_->Receive([this](absl::StatusOr<FrameMessage> message) {
      asked_ = false;
      if (link_.break_after_ && (*link_.break_after_)-- == 0) {
        link_.break_after_.reset();
        return Break();
      }
      if (message.ok()) Count(*message);
      std::exchange(receiver_, nullptr)(std::move(message));
    });
  }

  void Count(const FrameMessage& message) {
    size_t bytes = 0;
    for (const FramePart& part : message.parts) {
      if (const auto* deltas = std::get_if<Buffer>(&part)) bytes += deltas->size();
    }
    Traffic& traffic = link_.traffic_;
    traffic.bytes += bytes;
    traffic.largest_message = std::max(traffic.largest_message, bytes);
    frame_has_rows_ |= bytes > 0;
    if (message.last && std::exchange(frame_has_rows_, false)) ++traffic.frames_with_rows;
  }

  Link& link_;
  std::unique_ptr<SessionStream> far_;
  Callback<absl::StatusOr<FrameMessage>> receiver_;
  bool asked_ = false;
  bool frame_has_rows_ = false;
  Trigger poll_;
};

Link::Link(TestGrid& grid, size_t gateway)
    : grid_(grid), executor_(grid.simulator().NewExecutor()), gateway_(gateway) {}

std::unique_ptr<SessionStream> Link::OpenSession() { return std::make_unique<Stream>(*this); }

void Link::SetStalled(bool stalled) {
  stalled_ = stalled;
  for (Stream* stream : streams_) stream->Wake();
}

void Link::Disconnect() {
  up_ = false;
  for (Stream* stream : streams_) stream->Break();
}

void Link::Connect(size_t gateway) {
  up_ = true;
  gateway_ = gateway;
}

}  // namespace livegrid::test
