#include "host/import/nettrace/survey.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "host/import/nettrace/cursor.h"
#include "host/import/nettrace/names.h"

namespace hotwick::imports::nettrace {
namespace {

constexpr size_t kMaxProcesses = 100'000;

// The runtime's own numbers are those of its build. Its folder has the release's, unless the
// program brought it along.
std::string VersionIn(std::string_view payload) {
  Cursor fields(payload);
  fields.Bytes(6 * sizeof(uint16_t));  // Its instance, its kind and the class library's version.
  const auto major = fields.Read<uint16_t>();
  fields.Bytes(3 * sizeof(uint16_t) + sizeof(uint32_t) + 1);  // The rest of it, flags and mode.
  fields.Utf16();                                             // A command line, always empty.
  fields.Bytes(16);                                           // A GUID.
  std::string folder = ToUtf8(fields.Utf16());
  folder.erase(std::min(folder.find_last_of("/\\"), folder.size()));
  folder.erase(0, folder.find_last_of("/\\") + 1);
  return folder.starts_with(fmt::format("{}.0.", major)) ? folder : std::to_string(major);
}

}  // namespace

bool IsInManagedCode(const Event& sample) {
  constexpr uint32_t kManaged = 2;
  return Cursor(sample.payload).Read<uint32_t>() == kManaged;
}

void Survey::Add(const Event& event) {
  ++counts_[event.kind];
  Cursor fields(event.payload);
  if (event.kind == Kind::kThreadSample) {
    samplers_.insert(event.writer);
    managed_samples_ += IsInManagedCode(event) ? 1 : 0;
  } else if (event.kind == Kind::kProcessInfo) {
    processes_[event.thread.pid].command = ToUtf8(fields.Utf16());
  } else if (event.kind == Kind::kProcess) {
    fields.Varint();  // Its pid in its own namespace.
    processes_[event.thread.pid].command = fields.Counted16();
  } else if (event.kind == Kind::kRuntimeInfo) {
    processes_[event.thread.pid].version = version_ = VersionIn(event.payload);
  }
}

bool Survey::full() const { return processes_.size() + samplers_.size() > kMaxProcesses; }

// .NET 9, the first releases of 10, and all on Windows say of nearly every sample that it is
// outside.
bool Survey::TellsWhoRuns() const {
  constexpr auto kFaulty =
      std::to_array<std::string_view>({"10.0.0", "10.0.1", "10.0.2", "10.0.3"});
  const std::string release = version_.substr(0, version_.find('-'));
  if (managed_samples_ == 0 || release == "9" || release.starts_with("9.") ||
      std::ranges::count(kFaulty, release) != 0) {
    return false;
  }
  const bool known = release == "8" || release.find('.') != std::string::npos;
  return known || managed_samples_ * 100 >= counts_.at(Kind::kThreadSample);
}

uint32_t Survey::ThreadOf(const ThreadId& thread) {
  Process& process = processes_[thread.pid];
  if (!process.index) {
    // The kernel's samples are of any program.
    const bool is_dotnet = !process.version.empty() || !has(Kind::kProcess);
    recording::Process added{.pid = thread.pid,
                             .runtime = is_dotnet ? "coreclr" : "nettrace",
                             .runtime_version = process.version};
    // The trace does not tell a space between arguments from one within.
    std::istringstream words(process.command);
    for (std::string word; words >> word;) added.command.push_back(word);
    process.index = builder_.AddProcess(std::move(added));
  }
  std::string name(thread.name);
  if (name.empty())
    name = thread.tid == 0 ? kNoThread : thread.tid == thread.pid ? "main" : "thread";
  return builder_.AddThread({*process.index, thread.tid, std::move(name)});
}

}  // namespace hotwick::imports::nettrace
