#pragma once

#include "agent/core/channel.h"
#include "agent/core/names.h"
#include "base/mutex.h"
#include "wire/messages.h"
#include "wire/ring.h"

namespace hotwick::agent {

// The writing end of a session's ring. The session's threads share it, and hold `mutex()` for every
// other call.
class RingOutput final : private Names::Output {
 public:
  RingOutput(void* shared_memory, Channel channel)
      : channel_(channel), ring_(shared_memory), names_(ring_, *this) {}

  base::Mutex& mutex() { return mutex_; }
  Names& names() { return names_; }

  // Waits briefly for room. False when there is none, and nothing was written.
  template <typename Record>
  [[nodiscard]] bool Write(const Record& record, std::string_view tail = {},
                           std::string_view more_tail = {}) {
    return MakeRoom() && ring_.Write(record, tail, more_tail);
  }
  [[nodiscard]] bool WriteBytes(wire::RecordType type, std::string_view record,
                                std::string_view tail) {
    return MakeRoom() && ring_.WriteParts(type, {record, tail});
  }
  // For a record that the next one of its kind makes up for.
  template <typename Record>
  void WriteIfRoom(const Record& record) {
    (void)ring_.Write(record);
  }

  bool MakeRoom() override;
  // Wakes the recorder, if what has been written should not wait for its next round.
  void Announce();
  void Hurry() override { hurry_ = true; }

 private:
  base::Mutex mutex_;
  Channel channel_;
  wire::RingWriter ring_;
  Names names_;
  int waited_ms_ = 0;
  bool hurry_ = false;
};

// Takes the lock, and tells the user that a part of the recording is missing.
void NoteRefusal(RingOutput& output, const wire::Refusal& refusal);

template <typename Item>
std::string_view BytesOfItems(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

}  // namespace hotwick::agent
