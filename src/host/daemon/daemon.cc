#include "host/daemon/daemon.h"

#include <malloc.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <system_error>

#include "base/clock.h"
#include "host/daemon/finder.h"
#include "host/daemon/metrics.h"
#include "host/daemon/run.h"
#include "host/daemon/status_server.h"
#include "host/os/signal_reader.h"
#include "host/push/http.h"

namespace hotwick::daemon {
namespace {

constexpr uint64_t kScanPeriodNs = base::kNsPerSecond;
constexpr uint64_t kScansBetweenTrims = 30;
constexpr std::chrono::seconds kLastPush{5};
// A process that is still there is tried again within this time.
constexpr uint64_t kUnhealthyNs = 660 * base::kNsPerSecond;
constexpr size_t kSymbolBytes = size_t{256} << 20;

class Daemon {
 public:
  Daemon(const Config& config, const Tell& tell, store::Archive& archive, os::Fd stop)
      : stop_(std::move(stop)),
        host_{config,      archive, symbolizer_,
              stop_.get(), tell,    [this](const Status& written) { OnWritten(written); }},
        finder_(config, tell) {}

  // The last segments get their chance to be sent.
  ~Daemon() {
    eventfd_write(stop_.get(), 1);
    runs_.clear();
    for (push::Shipper& shipper : shippers_)
      shipper.Finish(push::Shipper::Clock::now() + kLastPush);
  }

  Status StartShippers() {
    std::vector<store::Spool*> spools;
    for (const push::BackendSettings& backend : host_.config.backends) {
      const Result<store::Spool*> spool =
          host_.archive.AddSpool(std::string(backend.name()), backend.spool_bytes);
      if (!spool) return spool.error();
      spools.push_back(*spool);
    }
    if (const Status recovered = host_.archive.Recover(); !recovered)
      host_.tell(recovered.error().message);
    for (size_t at = 0; at < spools.size(); ++at)
      shippers_.emplace_back(host_.config.backends[at], *spools[at], host_.tell);
    return {};
  }

  void Serve(const os::SignalReader& signals, std::optional<StatusServer>& server) {
    for (uint64_t due_ns = 0, scans = 0; !signals.Next();) {
      if (base::MonotonicNs() >= due_ns) {
        Scan();
        if (++scans % kScansBetweenTrims == 0) malloc_trim(0);
        due_ns = base::MonotonicNs() + kScanPeriodNs;
      }
      std::vector<pollfd> fds{{signals.fd(), POLLIN}};
      if (server) server->AddWakeFds(fds);
      const timespec timeout = base::ToTimespec(due_ns - std::min(due_ns, base::MonotonicNs()));
      ppoll(fds.data(), fds.size(), &timeout, nullptr);
      if (server)
        server->Serve([this](std::string_view path) { return PageAt(path); }, base::MonotonicNs());
    }
  }

 private:
  void Scan() {
    const uint64_t now_ns = base::MonotonicNs();
    runs_.remove_if([&](const Run& run) {
      if (!run.ended()) return false;
      finder_.GiveBack(run.match(), run.problem(), run.recorded_ns(), now_ns);
      return true;
    });
    for (const Match& match : finder_.Scan(now_ns)) {
      if (const Status started = Start(match); !started)
        finder_.GiveBack(match, started.error().message, 0, now_ns);
    }
    host_.archive.Trim(base::UnixNs() / base::kNsPerMs);
  }

  Status Start(const Match& match) {
    if (runs_.size() >= host_.config.max_targets)
      return Fail("there are {} others, which is max_targets", runs_.size());
    try {
      runs_.emplace_back(match, host_);
    } catch (const std::system_error& error) {
      return Fail("cannot start a thread: {}", error.what());
    }
    ++attaches_;
    return {};
  }

  // On a run's thread.
  void OnWritten(const Status& written) {
    host_.archive.Trim(base::UnixNs() / base::kNsPerMs);
    for (push::Shipper& shipper : shippers_) shipper.Wake();
    const std::scoped_lock lock(mutex_);
    if (!written && base::MonotonicNs() >= unhealthy_until_ns_) host_.tell(written.error().message);
    unhealthy_until_ns_ = written ? 0 : base::MonotonicNs() + kUnhealthyNs;
    write_failures_ += written ? 0 : 1;
  }

  // A back end that is down leaves us healthy, since a restart would not mend that.
  std::optional<StatusServer::Page> PageAt(std::string_view path) {
    const std::scoped_lock lock(mutex_);
    if (path == "/healthz") {
      const bool healthy = base::MonotonicNs() >= unhealthy_until_ns_;
      return {{healthy, healthy ? "ok\n" : "cannot write segments; see the log\n"}};
    }
    if (path != "/metrics") return std::nullopt;
    Metrics metrics{static_cast<uint64_t>(std::ranges::count_if(runs_, &Run::recording)),
                    finder_.failing(), attaches_, write_failures_, host_.archive.counts()};
    for (const push::Shipper& shipper : shippers_)
      metrics.backends.emplace_back(shipper.name(), shipper.counts());
    return {{true, SpellMetrics(metrics)}};
  }

  os::Fd stop_;
  symbols::Symbolizer symbolizer_{kSymbolBytes};
  Run::Host host_;
  Finder finder_;
  std::list<push::Shipper> shippers_;
  std::list<Run> runs_;
  uint64_t attaches_ = 0;
  std::mutex mutex_;  // For the next two.
  uint64_t unhealthy_until_ns_ = 0;
  uint64_t write_failures_ = 0;
};

}  // namespace

Status RunDaemon(const Config& config, const Tell& tell) {
  // The threads hardly ever allocate at the same time, and each arena would keep its own slack.
  mallopt(M_ARENA_MAX, 1);
  const auto signals = os::SignalReader::Catch({SIGINT, SIGTERM, SIGHUP});
  if (!signals) return signals.error();
  if (!config.backends.empty()) {
    if (Status loaded = push::HttpClient::CheckLibrary(); !loaded) return loaded;
  }
  const auto archive = store::Archive::Open(config.folder, config.caps);
  if (!archive) return archive.error();
  std::optional<StatusServer> server;
  if (!config.listen.empty()) {
    auto listening = StatusServer::Listen(config.listen);
    if (!listening) return listening.error();
    server.emplace(std::move(*listening));
  }
  os::Fd stop(eventfd(0, EFD_CLOEXEC));
  if (!stop) return FailErrno("cannot make an eventfd");

  Daemon daemon(config, tell, **archive, std::move(stop));
  if (Status started = daemon.StartShippers(); !started) return started;
  tell(fmt::format(
      "the daemon is ready, and writes to {}{}", config.folder,
      server ? fmt::format("; its metrics are at http://{}/metrics", server->Describe()) : ""));
  daemon.Serve(*signals, server);
  return {};
}

}  // namespace hotwick::daemon
