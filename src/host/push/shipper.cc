#include "host/push/shipper.h"

#include <algorithm>
#include <exception>
#include <random>

#include "host/analysis/amounts.h"

namespace hotwick::push {
namespace {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// A host's segments end together, and should go in one request.
constexpr auto kLinger = 300ms;
constexpr Shipper::Clock::duration kShortestBackoff = 1s;
constexpr Shipper::Clock::duration kLongestBackoff = 60s;
constexpr std::chrono::seconds kLongestRetryAfter = 1h;
constexpr auto kBetweenComplaints = 60s;

std::unique_ptr<Backend> MakeBackend(const BackendSettings& settings,
                                     const std::atomic<bool>* abort) {
  if (settings.kind == BackendKind::kClickHouse) return MakeClickHouse(settings, abort);
  return settings.kind == BackendKind::kPyroscope ? MakePyroscope(settings, abort)
                                                  : MakeOtlp(settings, abort);
}

}  // namespace

Shipper::Shipper(const BackendSettings& settings, store::Spool& spool, Tell tell)
    : name_(settings.name()),
      spool_(spool),
      tell_(std::move(tell)),
      backend_(MakeBackend(settings, &abort_)),
      thread_([this] { Run(); }) {}

Shipper::~Shipper() {
  Finish(Clock::now());
  {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline_.value_or(Clock::now()), [&] { return done_; });
  }
  abort_.store(true);
  Wake();
  thread_.join();
  next_complaint_ = {};
  TellOfDrops();
  if (const uint64_t left = spool_.counts().segments; left != 0) {
    tell_(fmt::format("{}: {} in the spool for the next start", name_,
                      analysis::Many(left, "segment waits", "segments wait")));
  }
}

void Shipper::Wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

void Shipper::Finish(Clock::time_point deadline) {
  const std::scoped_lock lock(mutex_);
  if (!deadline_) deadline_ = deadline;
  changed_.notify_all();
}

void Shipper::Run() {
  const auto is_empty = [&] { return spool_.counts().segments == 0; };
  const auto is_ending = [&] { return deadline_.has_value(); };
  std::unique_lock lock(mutex_);
  while (!abort_.load() && !(is_ending() && is_empty())) {
    if (is_empty()) {
      changed_.wait(lock, [&] { return is_ending() || !is_empty(); });
      changed_.wait_for(lock, kLinger, is_ending);
      continue;
    }
    const bool is_last_try = is_ending();
    lock.unlock();
    const std::optional<Clock::duration> wait = TryOnce();
    lock.lock();
    if (!wait) continue;
    changed_.wait_for(lock, *wait, is_ending);
    if (is_last_try || Clock::now() < not_before_) break;
  }
  done_ = true;
  changed_.notify_all();
}

std::optional<Shipper::Clock::duration> Shipper::TryOnce() {
  Attempt attempt;
  try {
    attempt = backend_->SendSome(spool_);
  } catch (const std::exception& error) {
    attempt = {error.what(), true};
  }
  spool_.GiveBack();
  const bool was_failing = failing_.exchange(attempt.must_wait);
  if (!attempt.problem.empty()) ++failures_;
  if (!attempt.problem.empty() && !abort_.load() && Clock::now() >= next_complaint_) {
    TellOfDrops();
    next_complaint_ = Clock::now() + kBetweenComplaints;
    tell_(fmt::format("{}: {}; {}", name_, attempt.problem,
                      attempt.must_wait ? "trying again" : "that segment is dropped"));
  }
  if (!attempt.must_wait && !attempt.rejected) {
    if (was_failing) {
      tell_(fmt::format("{}: it answers again", name_));
      next_complaint_ = {};
    }
    TellOfDrops();
    backoff_ = {};
    return std::nullopt;
  }
  backoff_ = std::clamp(2 * backoff_, kShortestBackoff, kLongestBackoff);
  const std::chrono::seconds asked = std::clamp(attempt.retry_after, 0s, kLongestRetryAfter);
  not_before_ = Clock::now() + asked;
  // Hosts that have failed together do not come back together.
  std::random_device random;
  return asked + backoff_ * std::uniform_int_distribution(50, 100)(random) / 100;
}

void Shipper::TellOfDrops() {
  const uint64_t drops = spool_.counts().by_fate.at(static_cast<size_t>(store::Fate::kSpoolFull));
  if (drops == told_drops_ || Clock::now() < next_complaint_) return;
  next_complaint_ = Clock::now() + kBetweenComplaints;
  tell_(fmt::format(
      "{}: the spool was full, and has dropped {}", name_,
      analysis::Many(drops - std::exchange(told_drops_, drops), "segment", "segments")));
}

}  // namespace hotwick::push
