#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/export/output.h"
#include "host/os/text.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// A JSON file of trace events. Each lies in a row, which is a thread's or is made up.
class TraceFile {
 public:
  struct Row {
    uint32_t pid = 0;
    uint64_t tid = 0;
  };

  TraceFile(const recording::Recording& recording, Output& output)
      : recording_(recording),
        output_(output),
        named_(recording.threads.size()),
        next_tid_(kFirstSpareTid + recording.threads.size()) {
    output_.Append(R"({"displayTimeUnit":"ms","traceEvents":[)");
  }

  Row RowOf(uint32_t index) {
    const recording::Thread& thread = recording_.threads[index];
    // Time of no one thread has several rows, and a row needs an id of its own.
    const Row row{recording_.processes[thread.process].pid,
                  thread.tid != 0 ? thread.tid : kFirstSpareTid + index};
    if (!named_[index]) Name(row, "thread_name", thread.name);
    named_[index] = true;
    return row;
  }

  Row AddRow(uint32_t process, std::string_view name) {
    const Row row{recording_.processes[process].pid, next_tid_++};
    Name(row, "thread_name", name);
    return row;
  }

  void Name(Row row, std::string_view what, std::string_view name) {
    Add(row,
        fmt::format(R"("ph":"M","name":"{}","args":{{"name":{}}})", what, os::JsonString(name)));
  }

  // `members` are all but the event's pid and tid.
  void Add(Row row, std::string_view members) {
    output_.Append(fmt::format("{}\n{{{},\"pid\":{},\"tid\":{}}}", std::exchange(separator_, ","),
                               members, row.pid, row.tid));
  }

  void Finish() { output_.Append("\n]}\n"); }
  bool failed() const { return output_.failed(); }

  static std::string Microseconds(uint64_t ns) {
    return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
  }

 private:
  static constexpr uint64_t kFirstSpareTid = 1 << 23;  // Above the kernel's ids.

  const recording::Recording& recording_;
  Output& output_;
  std::vector<bool> named_;  // By thread.
  uint64_t next_tid_;
  std::string_view separator_;
};

}  // namespace hotwick::exports
