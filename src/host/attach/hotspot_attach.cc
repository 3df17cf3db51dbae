#include "host/attach/hotspot_attach.h"

#include <chrono>

#include "host/attach/hotspot_listener.h"
#include "host/attach/hotspot_protocol.h"
#include "host/os/unix_socket.h"

namespace hotwick::attach {
namespace {

// Loading waits for any pause of the JVM's to end.
constexpr std::chrono::seconds kReplyPatience{30};
constexpr size_t kMaxReplyBytes = 8192;

Result<std::string> ReadReply(int socket, pid_t pid) {
  std::string reply;
  const auto deadline = std::chrono::steady_clock::now() + kReplyPatience;
  while (reply.size() < kMaxReplyBytes) {
    const auto left = deadline - std::chrono::steady_clock::now();
    const auto part =
        os::Receive(socket, kMaxReplyBytes, std::chrono::ceil<std::chrono::milliseconds>(left));
    if (!part && part.error().error_number == ETIMEDOUT) {
      return Fail("process {} did not load the agent within {} s; it may be paused, so try again",
                  pid, kReplyPatience.count());
    }
    if (!part || part->empty()) break;
    reply += *part;
  }
  return reply;
}

}  // namespace

Status LoadAgentIntoHotSpot(const Target& target, const std::string& agent_path,
                            const std::string& agent_options) {
  const auto request = HotSpotLoadRequest(agent_path, agent_options);
  if (!request) return request.error();
  const auto connection = ConnectToHotSpot(target);
  if (!connection) return connection.error();
  // A JVM that does not trust us hangs up, perhaps before we have written.
  if (!os::Send(connection->get(), *request)) return CheckHotSpotLoadReply({}, target.pid);
  const auto reply = ReadReply(connection->get(), target.pid);
  return reply ? CheckHotSpotLoadReply(*reply, target.pid) : reply.error();
}

}  // namespace hotwick::attach
