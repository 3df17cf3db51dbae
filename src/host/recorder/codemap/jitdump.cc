#include "host/recorder/codemap/jitdump.h"

#include <cstring>

#include "arch/host/recorder/machine.h"

namespace hotwick::recorder {
namespace {

enum RecordId : uint8_t { kCodeLoad = 0, kDebugInfo = 2 };

template <typename... Numbers>
void Put(std::string& file, Numbers... numbers) {
  (file.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
}

template <typename Body>
void PutRecord(std::string& file, RecordId id, uint64_t time_ns, Body body) {
  const size_t start = file.size();
  Put(file, uint32_t{id}, uint32_t{0}, time_ns);
  body();
  const auto size = static_cast<uint32_t>(file.size() - start);
  std::memcpy(&file[start + sizeof(uint32_t)], &size, sizeof(size));
}

}  // namespace

std::string JitdumpHeader(uint32_t pid, uint64_t time_ns) {
  constexpr uint32_t kMagic = 0x4a695444;
  constexpr uint32_t kVersion = 1;
  constexpr uint32_t kHeaderBytes = 40;
  std::string file;
  Put(file, kMagic, kVersion, kHeaderBytes, kElfMachine, uint32_t{0}, pid, time_ns, uint64_t{0});
  return file;
}

void AppendJitLoad(std::string& file, const JitLoad& load) {
  if (!load.lines.empty()) {
    PutRecord(file, kDebugInfo, load.time_ns, [&] {
      const auto put = [&](uint64_t offset, const JitLine& line) {
        Put(file, load.start + offset, line.line, uint32_t{0});
        file.append(line.file).push_back('\0');
      };
      Put(file, load.start, uint64_t{load.lines.size() + 1});
      for (const JitLine& line : load.lines) put(line.offset, line);
      // perf ends its table at the last entry, which therefore covers nothing.
      put(load.code.size(), load.lines.back());
    });
  }
  PutRecord(file, kCodeLoad, load.time_ns, [&] {
    Put(file, load.pid, load.pid, load.start, load.start, uint64_t{load.code.size()}, load.index);
    file.append(load.name).append(1, '\0').append(load.code);
  });
}

}  // namespace hotwick::recorder
