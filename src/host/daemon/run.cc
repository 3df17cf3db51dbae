#include "host/daemon/run.h"

#include <exception>
#include <random>
#include <utility>

#include "base/clock.h"
#include "host/recorder/jobs/attach_job.h"
#include "host/recording/process_labels.h"

namespace hotwick::daemon {
namespace {

uint64_t RandomId() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

bool IsOfDisk(const Error& error) {
  const int number = error.error_number;
  return number == ENOSPC || number == EDQUOT || number == EIO || number == EROFS ||
         number == EFBIG;
}

}  // namespace

Run::Run(Match match, const Host& host)
    : match_(std::move(match)),
      host_(host),
      service_(recording::LabelOf(match_.labels, recording::kServiceLabel)),
      next_{.run = RandomId()},
      thread_([this] { Work(); }) {}

os::Fd Run::Open(uint64_t start_ns) {
  next_.start_ms = start_ns / base::kNsPerMs;
  Result<os::Fd> file = host_.archive.Create(service_, next_);
  if (!file) {
    opened_ = file.error();
    return {};
  }
  open_ = next_;
  ++next_.sequence;
  return std::move(*file);
}

void Run::Close(uint64_t end_ns) {
  if (const auto id = std::exchange(open_, std::nullopt)) {
    host_.on_written(host_.archive.Seal(service_, *id, end_ns / base::kNsPerMs));
  }
}

Status Run::Record() {
  recorder::Settings settings = match_.rule->settings;
  settings.rotation = this;
  Status recorded = recorder::RecordRotating(match_.target, settings, host_.stop_fd, [&] {
    began_ns_.store(base::MonotonicNs());
    host_.tell("recording " + match_.Describe());
  });
  if (!opened_) recorded = opened_;
  if (!opened_ || (!recorded && next_.sequence != 0 && IsOfDisk(recorded.error())))
    host_.on_written(recorded);
  return recorded;
}

void Run::Work() {
  try {
    if (const Status recorded = Record(); !recorded) problem_ = recorded.error().message;
  } catch (const std::exception& error) {
    problem_ = error.what();
    Close(base::UnixNs());
  }
  host_.symbolizer.Forget(match_.target.pid);
  if (const uint64_t began_ns = began_ns_.load(); began_ns != 0) {
    recorded_ns_ = base::MonotonicNs() - began_ns;
    host_.tell("stopped recording " + match_.Describe());
  }
  ended_.store(true);
}

}  // namespace hotwick::daemon
