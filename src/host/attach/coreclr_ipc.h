#pragma once

// The bytes of .NET's diagnostics protocol, as far as loading a profiler needs them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"

namespace hotwick::attach::coreclr {

inline constexpr std::string_view kProfilerClassId = "{686F7477-6963-4B00-9C1E-5A3D7B0F42C8}";
// The agent's second profiler, which takes the main slot for probes.
inline constexpr std::string_view kProberClassId = "{686F7477-6963-4B01-9C1E-5A3D7B0F42C8}";

enum class ProfilerClass : uint8_t { kProfiler = 0, kProber = 1 };

// A header and an HRESULT.
inline constexpr size_t kReplyBytes = 24;

Result<std::string> AttachProfilerRequest(std::string_view library, std::string_view client_data,
                                          ProfilerClass wanted = ProfilerClass::kProfiler);

// None when `reply` is not of this protocol.
std::optional<uint32_t> ResultInReply(std::string_view reply);

struct ListeningSocket {
  uint64_t inode;
  std::string path;
};

// The runtimes' listening sockets in the text of /proc/PID/net/unix.
std::vector<ListeningSocket> DiagnosticSockets(std::string_view table);

}  // namespace hotwick::attach::coreclr
