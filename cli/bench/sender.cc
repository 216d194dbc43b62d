#include "cli/bench/sender.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

namespace livegrid::cli::bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr client::WriteWindow kFlatOutWindow{.batches = 8};
constexpr Duration kTick = std::chrono::milliseconds(1);

double Milliseconds(Duration time) { return Seconds(time).count() * 1000; }

}  // namespace

Sender::Sender(Testbed& testbed, const Load& load, Source source)
    : loop_(testbed.client().executor()),
      load_(load),
      source_(std::move(source)),
      writer_(loop_, testbed.client().gateway(),
              load.rate == 0 ? kFlatOutWindow : client::WriteWindow()) {}

void Sender::Start() {
  start_ = loop_.Now();
  end_ = start_ + load_.length;
  sending_ = true;
  if (load_.rate != 0) {
    stopwatch_.emplace(start_, load_.rate, load_.rows, load_.length);
    // By default the kernel may wake a thread 50 µs late, to save power.
    metronome_.Post([] { prctl(PR_SET_TIMERSLACK, 1); });
    Tick(metronome_.Now());
  }
  Send();
}

double Sender::Stop(std::string_view unit, Report& report) {
  const double seconds = Seconds(loop_.Now() - start_).count();
  metronome_.Stop();
  sending_ = false;

  const auto sent = static_cast<double>(sent_);
  report.Add("seconds", seconds, 2);
  report.Add(std::string(unit), sent, 0);
  report.Add(fmt::format("{}_per_second", unit), sent / seconds, 0);
  if (stopwatch_ && stopwatch_->samples() != 0) {
    for (const auto& [name, share] :
         {std::pair("p50_ms", 0.5), {"p99_ms", 0.99}, {"p999_ms", 0.999}, {"max_ms", 1.0}}) {
      report.Add(name, Milliseconds(stopwatch_->Percentile(share)), 2);
    }
    report.Add("timed_events", static_cast<int64_t>(stopwatch_->samples()));
  }
  if (stopwatch_) report.Add("sent_late_p99_ms", Milliseconds(lateness_.Percentile(0.99)), 2);
  stopwatch_.reset();
  return seconds;
}

void Sender::Finish() {
  loop_.Post(lifetime_.Guard([this] { end_ = std::min(end_, loop_.Now()); }));
}

// The client's own timers are only good to a millisecond. Where changes are further apart than
// that, a tick comes just as each is due. Ticks that are missed do not shift the later ones.
void Sender::Tick(Time when) {
  metronome_.PostAt(when, [this, when] {
    loop_.Post(lifetime_.Guard([this] { Send(); }));
    const Duration period = std::max(kTick, std::chrono::ceil<Duration>(Seconds(1.0 / load_.rate)));
    Tick(when + (period * (1 + ((metronome_.Now() - when) / period))));
  });
}

void Sender::Send() {
  while (sending_) {
    out_of_room_ = !writer_.HasRoom();
    if (out_of_room_) return;
    if (!stopwatch_ && source_.held_back && source_.held_back()) return;
    const Time now = std::min(loop_.Now(), end_);
    const uint64_t due = stopwatch_ ? stopwatch_->DueBy(now) - sent_ : source_.batch_size;
    if (due > 0) SendBatch(std::min<uint64_t>(due, source_.batch_size));
    if (due > source_.batch_size) continue;
    if (now == end_) {
      sending_ = false;
      writer_.WhenIdle(source_.on_all_answered);
    }
    if (stopwatch_) return;
  }
}

void Sender::SendBatch(size_t count) {
  if (stopwatch_) lateness_.Add(loop_.Now() - stopwatch_->DueTime(sent_));
  sent_ += count;
  Note(writer_.Send(source_.next_batch(count),
                    [this, count, sent = loop_.Now()](const absl::StatusOr<WriteOutcome>& outcome) {
                      Note(Applied(outcome));
                      const Duration waited = loop_.Now() - sent;
                      if (waited > longest_wait_.load()) longest_wait_ = waited;
                      answered_ += count;
                      if (source_.on_answer) source_.on_answer(count);
                      if (load_.rate == 0 || out_of_room_) Send();
                    }));
}

void Sender::Note(const absl::Status& status) {
  if (status.ok()) return;
  sending_ = false;
  source_.on_failure(status);
}

}  // namespace livegrid::cli::bench
