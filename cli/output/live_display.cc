#include "cli/output/live_display.h"

#include <algorithm>

namespace livegrid::cli {
namespace {

constexpr Duration kDrawInterval = std::chrono::milliseconds(50);
constexpr Duration kPageInterval = std::chrono::seconds(1);

}  // namespace

LiveDisplay::LiveDisplay(Executor& executor, Output& output, Dashboard& dashboard, Canvas page,
                         Task quit)
    : executor_(executor),
      output_(output),
      dashboard_(dashboard),
      page_(page),
      quit_(std::move(quit)),
      in_place_(CanDrawInPlace(output)),
      tick_(executor, [this] { Tick(); }) {
  // By then a wrong query has failed without a flash, and a small result is whole.
  tick_.PullAt(executor.Now() + (in_place_ ? 2 * kDrawInterval : kPageInterval / 2));
}

void LiveDisplay::Tick() {
  const Time start = executor_.Now();
  const absl::Status drawn = in_place_ ? DrawInPlace() : PrintPage();
  if (!drawn.ok() || (screen_ && screen_->QuitTyped())) {
    quit_();
    return;
  }
  // A huge result or a slow terminal is drawn less often, which leaves the loop to the events.
  const Duration spent = executor_.Now() - start;
  const Duration pause = std::min(4 * spent, kPageInterval);
  tick_.PullAt(start + std::max(in_place_ ? kDrawInterval : kPageInterval, spent + pause));
}

absl::Status LiveDisplay::DrawInPlace() {
  if (!screen_) screen_.emplace(output_);
  const Canvas canvas = CanvasOf(output_.fd());
  if (canvas == screen_->canvas() && !dashboard_.NeedsDrawing()) return absl::OkStatus();
  return screen_->Show(canvas, dashboard_.Draw(canvas, executor_.Now()));
}

absl::Status LiveDisplay::PrintPage() {
  if (!dashboard_.NeedsDrawing()) return absl::OkStatus();
  bool after_blank = false;
  for (const std::string& line : dashboard_.Draw(page_, executor_.Now())) {
    if (!std::exchange(after_blank, line.empty()) || !line.empty()) output_.buffer() += line + '\n';
  }
  return output_.Flush();
}

}  // namespace livegrid::cli
