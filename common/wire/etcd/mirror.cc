#include "common/wire/etcd/mirror.h"

#include <utility>

namespace livegrid::etcd {
namespace {

constexpr int64_t kPageKeys = 64;

// For what another read will cure, and nobody need be told.
absl::Status Passing() { return Unavailable("etcd has changed under the reader"); }

}  // namespace

Mirror::Mirror(Client& client, std::string_view prefix, Listener listener)
    : client_(client),
      listener_(std::move(listener)),
      layout_(prefix),
      read_(client.executor(), [this] { Read(); }) {}

void Mirror::Restart() {
  if (watching()) Retry(Passing());
}

void Mirror::Retry(const absl::Status& cause) {
  stream_.reset();
  if (!absl::IsUnavailable(cause)) SetHealth(cause);
  read_.PullAt(client_.RetryTime());
}

void Mirror::Read() {
  route_ = client_.route();
  incoming_.emplace(layout_.prefix());
  read_at_.Clear();
  ReadPage(layout_.prefix());
}

void Mirror::ReadPage(const std::string& first_key) {
  pb::RangeRequest request;
  request.set_key(first_key);
  request.set_range_end(RangeEnd(layout_.prefix()));
  request.set_limit(kPageKeys);
  request.set_revision(read_at_.revision());
  client_.Range(route_, request, [this](const auto& page) { OnPage(page); });
}

void Mirror::OnPage(const absl::StatusOr<pb::RangeResponse>& page) {
  // Out of range is a revision that was compacted between two pages.
  if (!page.ok()) return Retry(absl::IsOutOfRange(page.status()) ? Passing() : page.status());
  if (read_at_.revision() == 0) read_at_ = page->header();
  if (page->header().cluster_id() != read_at_.cluster_id()) return Retry(Passing());
  for (const pb::KeyValue& entry : page->kvs()) incoming_->Put(entry);
  if (page->more() && !page->kvs().empty()) return ReadPage(page->kvs().rbegin()->key() + '\0');

  layout_ = *std::exchange(incoming_, std::nullopt);
  revision_ = read_at_.revision();
  Watch();
  Publish(/*announce=*/true, /*reread=*/true);
}

// From the revision that was read, and not from the next. Recent releases report no progress to a
// watch that starts ahead of them, so an idle etcd would seem dead. Older ones lose a deletion if
// the watch starts at its revision and that is compacted, whereas an earlier start is refused.
void Mirror::Watch() {
  pb::WatchCreateRequest request;
  request.set_key(layout_.prefix());
  request.set_range_end(RangeEnd(layout_.prefix()));
  request.set_start_revision(revision_);
  stream_ = client_.Watch(route_, request, [this](const auto& response) { OnResponse(response); });
}

void Mirror::OnResponse(const absl::StatusOr<pb::WatchResponse>& response) {
  if (!response.ok()) return Retry(response.status());
  if (response->compact_revision() != 0) return Retry(Passing());
  if (response->canceled()) {
    return Retry(
        FailedPrecondition("etcd refused to watch: {}", Excerpt(response->cancel_reason())));
  }
  // An etcd that is behind the read would wait for its revision in silence.
  if (response->header().cluster_id() != read_at_.cluster_id() ||
      (response->created() && response->header().revision() < revision_)) {
    return Retry(Passing());
  }
  // The revision of a progress report is not used: it can overtake events.
  const int64_t known = revision_;
  bool announce = false;
  for (const pb::Event& event : response->events()) {
    if (event.kv().mod_revision() <= known) continue;
    announce |= event.type() == pb::Event::DELETE ? layout_.Delete(event.kv().key())
                                                  : layout_.Put(event.kv());
    revision_ = event.kv().mod_revision();
  }
  if (revision_ != known) Publish(announce, /*reread=*/false);
}

void Mirror::Publish(bool announce, bool reread) {
  absl::StatusOr<ClusterMap> map = layout_.Assemble();
  if (map.ok() && (announce || !health_.ok())) {
    listener_.on_map(std::make_shared<const ClusterMap>(*std::move(map)));
    SetHealth(absl::OkStatus());
  } else if (!map.ok()) {
    SetHealth(map.status());
  }
  listener_.on_change(reread);
}

void Mirror::SetHealth(absl::Status health) {
  health_ = std::move(health);
  listener_.on_health(health_);
}

}  // namespace livegrid::etcd
