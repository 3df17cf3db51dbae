#pragma once

#include <cstdint>

#include "base/mutex.h"

namespace hotwick::hotspot {

// For log: which lines of the file have code, of those around the wanted one. Any thread may use
// it.
class NearestLines {
 public:
  void AddClass();
  // Returns whether it is the wanted line.
  bool AddLine(uint32_t line);

  bool Found();
  // Whether a class of the file has been seen, but none with the line.
  bool Lacking();
  // Refuses the probe if so.
  void RefuseIfLacking();

 private:
  base::Mutex mutex_;
  bool has_class_ = false;
  bool found_ = false;
  uint32_t before_ = 0;  // 0 for none.
  uint32_t after_ = 0;
};

}  // namespace hotwick::hotspot
