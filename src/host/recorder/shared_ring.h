#pragma once

#include <array>
#include <memory>
#include <optional>

#include "host/os/file.h"
#include "host/os/result.h"
#include "wire/ring.h"

namespace hotwick::recorder {

// The reading end of a ring, in memory that is sealed so that the target cannot shrink it under us.
class SharedRing {
 public:
  // Makes the ring, and sends `message` over `socket` with its descriptor.
  // The memory's name tells `doctor` whose it is.
  static Result<std::unique_ptr<SharedRing>> Share(int socket, std::string_view message,
                                                   bool of_daemon = false);

  explicit SharedRing(void* memory) : memory_(memory), reader_(memory) {}
  SharedRing(const SharedRing&) = delete;
  SharedRing& operator=(const SharedRing&) = delete;
  ~SharedRing();

  // The record is valid until the next call.
  std::optional<wire::RecordView> Next() { return reader_.Next(buffer_); }
  bool corrupt() const { return reader_.corrupt(); }

 private:
  void* memory_;
  wire::RingReader reader_;
  std::array<char, wire::kMaxRecordBytes> buffer_;
};

}  // namespace hotwick::recorder
