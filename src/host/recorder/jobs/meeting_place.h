#pragma once

#include <string>
#include <string_view>

#include "host/attach/target.h"
#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::recorder {

// A folder of ours in a target's /tmp, or the like. It holds the socket that the agent connects to,
// and a copy of the agent for a target that cannot load the installed one. It is removed with this
// object.
class MeetingPlace {
 public:
  static Result<MeetingPlace> ForLaunch();
  // `yielding` if the recording will give way to a user's.
  static Result<MeetingPlace> ForAttach(const attach::Target& target, bool yielding);
  // Why that would fail. It makes nothing.
  static Status CheckAttach(const attach::Target& target);

  MeetingPlace(MeetingPlace&&) = default;
  MeetingPlace& operator=(MeetingPlace&&) = delete;
  ~MeetingPlace() { RemoveFiles(); }

  // The listener stays open, and keeps the connections that have been made.
  void RemoveFiles();

  // Agents that come later find nobody, and let their programs run on at once.
  void StopListening() { listener_ = {}; }

  bool holds_agent() const { return agent_path_.starts_with(path_for_target_); }
  void KeepAgent() { keep_agent_ = true; }

  int listener() const { return listener_.get(); }
  // Both as the target sees them.
  const std::string& agent_path() const { return agent_path_; }
  std::string agent_options() const;

 private:
  MeetingPlace() = default;

  static Result<MeetingPlace> Create(os::Fd parent, const std::string& parent_for_target,
                                     bool yielding = false);
  Status AddAgent(std::string_view content);

  os::Fd parent_;
  os::Fd folder_;
  os::Fd listener_;
  std::string name_;
  std::string socket_name_;
  std::string path_for_target_;
  std::string agent_path_;
  bool keep_agent_ = false;
};

}  // namespace hotwick::recorder
