#include "common/wire/zmq/silence_watch.h"

#include <algorithm>
#include <utility>

namespace livegrid::bus {
namespace {

// More than two machines' clocks differ in rate.
constexpr double kClockDrift = 0.001;

double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

void SilenceWatch::SetSenders(const std::set<Ipv4>& senders, Time now) {
  std::erase_if(senders_, [&](const auto& entry) { return !senders.contains(entry.first); });
  for (const Ipv4 ip : senders) {
    senders_.try_emplace(ip, Sender{.deadline = now + kMulticastSilence});
  }
}

void SilenceWatch::Hear(Ipv4 sender, Time sent, Time now) {
  if (const auto found = senders_.find(sender); found != senders_.end()) {
    Sender& known = found->second;
    const double delay = Seconds(now.time_since_epoch()) - Seconds(sent.time_since_epoch());
    const double drift = kClockDrift * Seconds(now - known.heard);
    const double least = known.least_delay ? std::min(*known.least_delay + drift, delay) : delay;
    if (delay - least >= Seconds(kMulticastSilence)) return;
    known = {.heard = now, .deadline = now + kMulticastSilence, .least_delay = least};
  }
  anyone_heard_ = now;
}

void SilenceWatch::HearOnTrial(Ipv4 sender) {
  if (const auto found = senders_.find(sender); found != senders_.end()) {
    found->second.heard_on_trial = true;
  }
}

SilenceWatch::Action SilenceWatch::Decide(Time now) {
  if (now < deadline()) return Action::kNone;
  if (trial_end_) return EndTrial(now);
  for (auto& [ip, sender] : senders_) {
    if (sender.deadline > now) continue;
    sender.patience = std::min(2 * sender.patience, kLongestMulticastSilence);
    sender.deadline = now + sender.patience;
  }
  if (now - anyone_heard_ >= kMulticastSilence) {
    BeginNewSocket(now);
    return Action::kReopen;
  }
  trial_end_ = now + kMulticastSilence;
  return Action::kStartTrial;
}

SilenceWatch::Action SilenceWatch::EndTrial(Time now) {
  trial_end_.reset();
  bool is_better = false;
  for (auto& [ip, sender] : senders_) {
    const bool is_silent = now - sender.heard >= kMulticastSilence;
    if (std::exchange(sender.heard_on_trial, false) && is_silent) is_better = true;
  }
  if (!is_better) return Action::kDropTrial;
  BeginNewSocket(now);
  return Action::kAdoptTrial;
}

void SilenceWatch::BeginNewSocket(Time now) {
  for (auto& [ip, sender] : senders_) {
    sender.deadline = std::max(sender.deadline, now + kMulticastSilence);
    sender.least_delay.reset();
  }
}

Time SilenceWatch::deadline() const {
  if (trial_end_) return *trial_end_;
  Time earliest = Time::max();
  for (const auto& [ip, sender] : senders_) earliest = std::min(earliest, sender.deadline);
  return earliest;
}

}  // namespace livegrid::bus
