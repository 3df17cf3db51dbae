#include "host/recorder/profiles/heap_walk_job.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <new>
#include <system_error>
#include <vector>

#include "base/clock.h"
#include "host/heap/search.h"
#include "host/heap/stream_reader.h"
#include "host/os/process.h"
#include "host/os/unix_socket.h"
#include "host/recorder/profiles/walk_memory.h"
#include "wire/messages.h"

namespace hotwick::recorder {
namespace {

using base::kNsPerSecond;

// The full collection comes before the first byte, and takes long on a large heap.
constexpr uint64_t kMaxSilenceNs = 120 * kNsPerSecond;
constexpr uint64_t kMaxStreamNs = 300 * kNsPerSecond;
constexpr std::chrono::milliseconds kLookPeriod(250);
constexpr int kMaxLooksWhileStopped = 12;

// Even a heap of few, large objects takes time to stream.
constexpr uint64_t kMaxHeapBytes = uint64_t{64} << 30;
// A graph is seldom less than an eighth of its heap, so a larger one is spared its pause.
constexpr uint64_t kHeapBytesPerBudgetByte = 8;

constexpr int kSocketBufferBytes = 4 << 20;

// Decides when to stop waiting for a stream that is silent.
class Watchdog {
 public:
  explicit Watchdog(pid_t pid) : pid_(pid) {}

  void OnBytes() {
    heard_ns_ = base::MonotonicNs();
    looks_while_stopped_ = 0;
  }
  uint64_t heard_for_ns() const { return heard_ns_ - start_ns_; }

  // The problem, or nothing while there is hope.
  std::string_view OnSilence() {
    // The agent has threads, so this is a dead process whose socket a forked child still holds.
    if (os::ListThreads(pid_).size() <= 1) return heap::kCutShort;
    const auto status = os::ReadTaskStatus(pid_);
    const bool stopped = status && (status->state == 'T' || status->state == 't');
    looks_while_stopped_ = stopped ? looks_while_stopped_ + 1 : 0;
    if (looks_while_stopped_ > kMaxLooksWhileStopped) {
      return "it is stopped; let it continue, and try again";
    }
    if (base::MonotonicNs() - heard_ns_ < kMaxSilenceNs) return {};
    return "it sent nothing of its heap for two minutes; use --no-paths";
  }

 private:
  pid_t pid_;
  uint64_t start_ns_ = base::MonotonicNs();
  uint64_t heard_ns_ = start_ns_;
  int looks_while_stopped_ = 0;
};

}  // namespace

HeapWalkJob::HeapWalkJob(pid_t pid, std::string runtime)
    : pid_(pid), runtime_(std::move(runtime)), pool_(WalkMemory()) {
  result_.time_ns = base::UnixNs();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    our_end_ = os::Fd(ends[0]);
    their_end_ = os::Fd(ends[1]);
    // Only the sender's buffer counts. The kernel cuts it to net.core.wmem_max.
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
    try {
      thread_ = std::thread([this] { Run(); });
      return;
    } catch (const std::system_error&) {
      their_end_ = {};
    }
  }
  result_.problem = "hotwick has no descriptor or thread to spare; raise its `ulimit -n` and `-u`";
  stage_ = Stage::kDone;
}

HeapWalkJob::~HeapWalkJob() {
  GiveUp();
  if (thread_.joinable()) thread_.join();
}

void HeapWalkJob::Ask(int agent) {
  if (!their_end_ || given_up_) return;
  const wire::WalkHeap request{
      .max_heap_bytes = std::min(pool_->bytes() * kHeapBytesPerBudgetByte, kMaxHeapBytes)};
  const Status sent = os::Send(agent, wire::BytesOf(request), their_end_.get());
  if (sent || sent.error().error_number != EAGAIN) their_end_ = {};
}

void HeapWalkJob::GiveUp() {
  given_up_ = true;
  shutdown(our_end_.get(), SHUT_RDWR);
}

void HeapWalkJob::Run() {
  const uint64_t time_ns = result_.time_ns;
  try {
    heap::StreamReader reader(runtime_, pool_);
    const uint64_t streamed_ns = Read(reader);
    // An agent that is still writing gives up at once.
    shutdown(our_end_.get(), SHUT_RDWR);
    stage_ = Stage::kSearching;
    result_ = reader.Finish(given_up_);
    if (result_.pause_ns == 0 && !reader.declined()) result_.pause_ns = streamed_ns;
  } catch (const std::bad_alloc&) {
    shutdown(our_end_.get(), SHUT_RDWR);
    result_ = {.problem = "hotwick ran out of memory; raise its `ulimit -v`, or use --no-paths"};
  }
  result_.time_ns = time_ns;
  stage_ = Stage::kDone;
}

uint64_t HeapWalkJob::Read(heap::StreamReader& reader) {
  std::vector<char> buffer(wire::kMaxChunkBytes);
  Watchdog watchdog(pid_);
  while (!reader.over() && !given_up_) {
    const ssize_t size = recv(our_end_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size > 0) {
      reader.Feed({buffer.data(), static_cast<size_t>(size)});
      watchdog.OnBytes();
      if (watchdog.heard_for_ns() > kMaxStreamNs) {
        reader.Abandon("its heap took more than five minutes to read; use --no-paths");
      }
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
      break;
    } else if (!os::WaitReadable(our_end_.get(), kLookPeriod)) {
      const std::string_view problem = watchdog.OnSilence();
      // Its last bytes may have come just before its end.
      if (!problem.empty() && !os::WaitReadable(our_end_.get(), {})) reader.Abandon(problem);
    }
  }
  if (given_up_) reader.Abandon(heap::kGivenUp);
  return watchdog.heard_for_ns();
}

}  // namespace hotwick::recorder
