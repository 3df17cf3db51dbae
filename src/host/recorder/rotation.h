#pragma once

#include <cstdint>
#include <string>

#include "host/os/file.h"
#include "host/recording/model.h"
#include "host/symbols/symbolizer.h"

namespace hotwick::recorder {

// Takes a recording that has no end, as a row of whole files. Such a recording gives way to a
// user's. Times are Unix.
class Rotation {
 public:
  // Files end at multiples of this on the monotonic clock, so those of one host end together.
  virtual uint64_t period_ns() const = 0;
  // For the process.
  virtual const recording::LabelSet& labels() const = 0;
  // Other recordings may use it too.
  virtual symbols::Symbolizer& symbolizer() = 0;
  // What errors call the files.
  virtual std::string name() const = 0;

  // After a failure it gives no descriptor, which ends the recording.
  virtual os::Fd Open(uint64_t start_ns) = 0;
  // The file that was opened last gets no more. There may be none.
  virtual void Close(uint64_t end_ns) = 0;

 protected:
  ~Rotation() = default;
};

}  // namespace hotwick::recorder
