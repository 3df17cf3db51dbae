#pragma once

#include <string_view>

#include "agent/hotspot/probes/loaded_class.h"

namespace hotwick::hotspot {

// The file of a class as a loader would find it, without loading the class.
class ClassResource {
 public:
  // Runs the loader's code. `class_name` has slashes, and a null loader stands for the system's.
  [[nodiscard]] bool Read(const Java& java, jobject loader, std::string_view class_name);
  const bytecode::ClassFile& file() const { return file_; }

 private:
  void ReadAll(const Java& java, jobject stream);

  bytecode::Writer bytes_;
  bytecode::ClassFile file_;
};

}  // namespace hotwick::hotspot
