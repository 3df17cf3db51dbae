#include "host/attach/coreclr_ipc.h"

#include <array>
#include <cstring>
#include <sstream>

#include "host/os/text.h"

namespace hotwick::attach::coreclr {
namespace {

constexpr std::string_view kMagic("DOTNET_IPC_V1\0", 14);
constexpr size_t kHeaderBytes = 20;
constexpr uint8_t kProfilerCommands = 3;
constexpr uint8_t kAttachProfiler = 1;
constexpr uint8_t kServerReplies = 0xff;

// kProfilerClassId as it lies in memory.
constexpr std::array<uint8_t, 16> kClassIdBytes = {0x77, 0x74, 0x6f, 0x68, 0x63, 0x69, 0x00, 0x4b,
                                                   0x9c, 0x1e, 0x5a, 0x3d, 0x7b, 0x0f, 0x42, 0xc8};
constexpr size_t kClassByte = 6;  // The one in which kProberClassId differs.

template <typename T>
void Put(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// `text` is valid UTF-8.
std::u16string ToUtf16(std::string_view text) {
  std::u16string out;
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    int following = 0;
    for (const int limit : {0xc0, 0xe0, 0xf0}) following += lead >= limit ? 1 : 0;
    char32_t point = following == 0 ? lead : lead & (0x3f >> following);
    for (; following > 0; --following) point = (point << 6) | (text[i++] & 0x3f);
    if (point >= 0x10000) {
      out.push_back(static_cast<char16_t>(0xd800 + ((point - 0x10000) >> 10)));
      point = 0xdc00 + (point & 0x3ff);
    }
    out.push_back(static_cast<char16_t>(point));
  }
  return out;
}

}  // namespace

Result<std::string> AttachProfilerRequest(std::string_view library, std::string_view client_data,
                                          ProfilerClass wanted) {
  // The runtime applies this only to waiting for a background collection, which we never ask for.
  constexpr uint32_t kTimeoutMs = 1000;
  if (os::ValidUtf8(library) != library) {
    return Fail(".NET cannot load {}, whose path is not UTF-8; move hotwick elsewhere", library);
  }
  std::string payload;
  Put(payload, kTimeoutMs);
  auto class_id = kClassIdBytes;
  class_id[kClassByte] = static_cast<uint8_t>(wanted);
  Put(payload, class_id);
  const std::u16string path = ToUtf16(library) + u'\0';
  Put(payload, static_cast<uint32_t>(path.size()));
  for (const char16_t letter : path) Put(payload, letter);
  Put(payload, static_cast<uint32_t>(client_data.size()));
  payload += client_data;
  if (kHeaderBytes + payload.size() > UINT16_MAX) {
    return Fail("the path of hotwick's agent is too long for .NET; move hotwick elsewhere");
  }
  std::string request(kMagic);
  Put(request, static_cast<uint16_t>(kHeaderBytes + payload.size()));
  Put(request, std::array<uint8_t, 4>{kProfilerCommands, kAttachProfiler});
  return request + payload;
}

std::optional<uint32_t> ResultInReply(std::string_view reply) {
  constexpr size_t kCommandSetField = 16;
  if (reply.size() < kReplyBytes || !reply.starts_with(kMagic) ||
      static_cast<uint8_t>(reply[kCommandSetField]) != kServerReplies) {
    return std::nullopt;
  }
  uint32_t result = 0;
  std::memcpy(&result, &reply[kHeaderBytes], sizeof(result));
  return result;
}

std::vector<ListeningSocket> DiagnosticSockets(std::string_view table) {
  constexpr std::string_view kListening = "00010000";
  std::vector<ListeningSocket> sockets;
  std::istringstream lines{std::string(table)};
  for (std::string line; std::getline(lines, line);) {
    if (line.find("/dotnet-diagnostic-") == std::string::npos) continue;
    // Num RefCount Protocol Flags Type St Inode Path
    std::istringstream fields(line);
    std::string skipped;
    std::string flags;
    ListeningSocket socket{};
    fields >> skipped >> skipped >> skipped >> flags >> skipped >> skipped >> socket.inode;
    if (std::getline(fields.ignore(), socket.path) && flags == kListening)
      sockets.push_back(socket);
  }
  return sockets;
}

}  // namespace hotwick::attach::coreclr
