#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "host/push/endpoint.h"
#include "host/store/spool.h"

namespace hotwick::push {

enum class BackendKind : uint8_t { kClickHouse, kPyroscope, kOtlp };
inline constexpr auto kBackendNames =
    std::to_array<std::string_view>({"clickhouse", "pyroscope", "otlp"});

inline constexpr const char* kDefaultDatabase = "hotwick";

struct BackendSettings {
  BackendKind kind = BackendKind::kClickHouse;
  Endpoint endpoint;
  uint64_t spool_bytes = uint64_t{256} << 20;
  std::string database = kDefaultDatabase;  // Of ClickHouse.
  std::chrono::nanoseconds max_age{};       // The server takes nothing older; 0 for no limit.

  std::string_view name() const { return kBackendNames.at(static_cast<size_t>(kind)); }
};

// What came of a try.
struct Attempt {
  std::string problem;     // Empty if all went well.
  bool must_wait = false;  // The segments are still in the spool.
  std::chrono::seconds retry_after{};
  bool rejected = false;  // The next may well be too, so a backlog is not spent at once.
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Sends some of the oldest, and removes those that need no further try.
  virtual Attempt SendSome(store::Spool& spool) = 0;
};

// Each gives up its request once `abort` is set.
std::unique_ptr<Backend> MakeClickHouse(const BackendSettings& settings,
                                        const std::atomic<bool>* abort);
std::unique_ptr<Backend> MakePyroscope(const BackendSettings& settings,
                                       const std::atomic<bool>* abort);
std::unique_ptr<Backend> MakeOtlp(const BackendSettings& settings, const std::atomic<bool>* abort);

}  // namespace hotwick::push
