// Usage: fleet_replay URL POOL.wick SERVICE HOSTS FIRST_MINUTE MINUTES
//
// Inserts what the daemons of HOSTS hosts would, in those minutes of the last hour. Each host has
// one process that keeps a core busy, whose samples are drawn from POOL at random. A single minute
// comes from daemons that have just started: each inserts alone, with every name. More minutes only
// fill the tables, so the hosts share what they know has been sent.

#include <cstdio>
#include <functional>
#include <optional>
#include <random>
#include <string>

#include "base/clock.h"
#include "host/push/backend.h"
#include "host/push/clickhouse/uploader.h"
#include "host/recording/reader.h"

namespace hotwick {
namespace {

constexpr uint64_t kIntervalNs = 50 * base::kNsPerMs;
constexpr uint64_t kMinuteNs = 60 * base::kNsPerSecond;

Status Replay(const std::string& url, recording::Recording segment, const std::string& service,
              int hosts, int first_minute, int minutes) {
  const std::vector<recording::CpuSample> pool = std::move(segment.samples);
  const uint64_t hour_ago_ns = base::UnixNs() - 60 * kMinuteNs;
  const uint64_t seed = std::hash<std::string>()(service);
  std::mt19937_64 random(seed + first_minute);
  segment.settings.interval_ns = kIntervalNs;
  push::clickhouse::Database database({.url = url}, push::kDefaultDatabase);
  std::optional<push::clickhouse::Uploader> uploader;
  for (int host = 0; host < hosts; ++host) {
    if (!uploader || minutes == 1) uploader.emplace(database);
    if (Status begun = uploader->Begin(); !begun) return begun;
    segment.processes.front().labels = {{"service", service},
                                        {"host", fmt::format("{}-{}", service, host)},
                                        {"version", std::to_string(host % 2)}};
    for (int minute = first_minute; minute < first_minute + minutes; ++minute) {
      segment.settings.start_ns = hour_ago_ns + minute * kMinuteNs;
      segment.end_ns = segment.settings.start_ns + kMinuteNs;
      segment.samples.resize(kMinuteNs / kIntervalNs);
      for (recording::CpuSample& sample : segment.samples) {
        sample = pool[random() % pool.size()];
        sample.weight = 1;
      }
      uploader->Add(segment, {segment.settings.start_ns / base::kNsPerMs, seed + host,
                              static_cast<uint32_t>(minute)});
    }
    if (Status sent = uploader->Send(); !sent) return sent;
  }
  return {};
}

Status Run(int argc, char** argv) {
  if (argc != 7)
    return Fail("usage: fleet_replay URL POOL.wick SERVICE HOSTS FIRST_MINUTE MINUTES");
  Result<recording::Recording> pool = recording::ReadRecording(argv[2]);
  if (!pool) return pool.error();
  if (pool->samples.empty() || pool->processes.size() != 1)
    return Fail("the pool needs one process, with samples");
  return Replay(argv[1], std::move(*pool), argv[3], std::stoi(argv[4]), std::stoi(argv[5]),
                std::stoi(argv[6]));
}

}  // namespace
}  // namespace hotwick

int main(int argc, char** argv) {
  const hotwick::Status done = hotwick::Run(argc, argv);
  if (!done) std::fprintf(stderr, "%s\n", done.error().message.c_str());
  return done ? 0 : 1;
}
