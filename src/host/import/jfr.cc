#include "host/import/jfr.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>

#include "host/import/jfr_events.h"
#include "host/import/jfr_first_samples.h"
#include "host/os/file.h"
#include "host/os/progress.h"

namespace hotwick::imports {
namespace jfr {
namespace {

using recording::Recording;

constexpr int kMostFlawedChunks = 64;

struct Source {
  uint64_t size = 0;
  // Fewer bytes where the file ends. They last until the next call.
  std::function<std::string_view(uint64_t offset, size_t size)> read;
};

bool IsReadable(const Header& header) { return header.major == 1 || header.major == 2; }

class FileReader {
 public:
  FileReader(Source source, const std::string& name)
      : source_(std::move(source)), name_(name), import_(name) {}

  Result<Recording> ReadAll() {
    for (uint64_t offset = 0; offset < source_.size && flawed_chunks_ < kMostFlawedChunks;) {
      os::SetProgress(offset, source_.size);
      const Result<uint64_t> next = ReadChunkAt(offset);
      if (!next) return next.error();
      if (builder_.full()) return builder_.OverLimit(AtByte(offset));
      offset = *next;
    }
    Conclude();
    return builder_.Finish();
  }

 private:
  // Returns where the next one is.
  Result<uint64_t> ReadChunkAt(uint64_t offset) {
    const std::string_view head = source_.read(offset, kHeaderSize);
    if (!kMagic.starts_with(head.substr(0, kMagic.size()))) return Skip(offset, "no chunk begins");
    if (head.size() < kHeaderSize) {
      builder_.MarkCut(AtByte(source_.size));
      return source_.size;
    }
    const Header header = Header::Parse(head);
    if (!IsReadable(header) && offset == 0) {
      return Fail(
          "{} is of JFR's version {}.{}, and hotwick reads 1 and 2: record with OpenJDK 8u262 or "
          "later",
          name_, header.major, header.minor);
    }
    if (!IsReadable(header) || (header.finished && header.size < kHeaderSize)) {
      return Skip(offset, "a chunk has a wrong header");
    }
    const bool whole = header.finished && header.size <= source_.size - offset;
    const uint64_t end = whole ? offset + header.size : FindChunk(offset + kHeaderSize);
    if (end - offset > kMaxChunkSize) {
      return Fail("{} has a chunk over the limit of 2 GB at byte {}: record with smaller chunks",
                  name_, offset);
    }
    const std::string_view bytes = source_.read(offset, end - offset);
    if (bytes.size() < kHeaderSize) return Fail("{} shrank while it was read: try again", name_);
    Chunk chunk(bytes, header, types_);
    ReadEvents(chunk);
    if (const std::optional<Flaw>& flaw = chunk.flaw()) {
      builder_.MarkDamaged(AtByte(offset + flaw->offset), flaw->what);
    }
    const bool cut = !whole || bytes.size() < header.size;
    if (cut) builder_.MarkCut(AtByte(offset + bytes.size()));
    if (cut || chunk.flaw()) ++flawed_chunks_;
    return end;
  }

  uint64_t Skip(uint64_t offset, std::string_view what) {
    builder_.MarkDamaged(AtByte(offset), what);
    ++flawed_chunks_;
    return FindChunk(offset + 1);
  }

  // The first that begins at `from`, which is above 0, or later; or else the file's end.
  uint64_t FindChunk(uint64_t from) const {
    constexpr std::string_view kStart{"FLR\0\0\2", 6};
    constexpr size_t kStep = size_t{1} << 20;
    for (; from < source_.size; from += kStep) {
      const std::string_view bytes = source_.read(from - 1, kStep + kStart.size());
      for (size_t at = 0; (at = bytes.find(kStart, at + 1)) != std::string_view::npos;) {
        // The JDK's checkpoints hold copies of the header, each after its length.
        if (bytes[at - 1] != kHeaderSize) return from - 1 + at;
      }
    }
    return source_.size;
  }

  void ReadEvents(Chunk& chunk) {
    const Header& header = chunk.header();
    uint64_t& start_ns = builder_.settings().start_ns;
    if (start_ns == 0 || header.start_ns < start_ns) start_ns = header.start_ns;
    builder_.ExtendTo(header.start_ns + header.duration_ns);
    const Survey survey(chunk, import_.sampling);
    ChooseProcess(survey);
    EventReader(chunk, survey, process_, import_).ReadAll();
  }

  // A chunk that names no process is of the one before.
  void ChooseProcess(const Survey& survey) {
    if (builder_.recording().processes.empty()) builder_.AddProcess({.runtime = "hotspot"});
    if (const std::optional<recording::Process>& named = survey.process()) {
      const auto [entry, added] = processes_.try_emplace(named->pid, processes_.size());
      process_ = entry->second;
      if (added && process_ != 0) builder_.AddProcess(*named);
      if (added && process_ == 0) {
        recording::Process first = *named;
        first.trigger = builder_.process(0).trigger;
        first.dropped = builder_.process(0).dropped;
        builder_.process(0) = std::move(first);
      }
    }
    if (!survey.notes().empty()) builder_.process(process_).notes = survey.notes();
  }

  void Conclude() {
    Recording& recording = builder_.recording();
    recording::Settings& settings = recording.settings;
    if (import_.sampling.writer != Writer::kHotwick) {
      import_.gaps.earlier_bytes = TrimFirstAllocations(recording);
    }
    if (!recording.allocations.empty()) {
      uint64_t bytes = 0;
      for (const recording::Allocation& sample : recording.allocations) bytes += sample.weight;
      const uint64_t asked = std::min(import_.sampling.alloc_bytes, recording::format::kMaxBytes);
      settings.alloc_interval_bytes = asked > 1 ? asked : bytes / recording.allocations.size();
    }
    settings.cpu =
        !recording.samples.empty() || (recording.allocations.empty() && recording.events.empty());
    if (recording.processes.empty()) return;
    for (std::string& note : DescribeGaps(import_.gaps, recording)) {
      recording.processes.front().notes.push_back(std::move(note));
    }
  }

  Source source_;
  const std::string& name_;
  Import import_;
  Builder& builder_ = import_.builder;
  Types types_;
  std::map<uint32_t, uint32_t> processes_;  // By pid.
  uint32_t process_ = 0;
  int flawed_chunks_ = 0;
};

// Parts of a regular file, in one buffer. A mapping would be a SIGBUS if the file shrank.
class Window {
 public:
  explicit Window(int fd) : fd_(fd) {}

  int error_number() const { return error_number_; }

  std::string_view Read(uint64_t offset, size_t size) {
    if (size > capacity_) {
      bytes_.reset();
      bytes_ = std::make_unique_for_overwrite<char[]>(size);  // NOLINT(*-avoid-c-arrays)
      capacity_ = size;
    }
    size_t filled = 0;
    while (filled < size) {
      const ssize_t count =
          pread(fd_, &bytes_[filled], size - filled, static_cast<off_t>(offset + filled));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) error_number_ = errno;
      if (count <= 0) break;
      filled += count;
    }
    return {bytes_.get(), filled};
  }

 private:
  int fd_;
  int error_number_ = 0;
  std::unique_ptr<char[]> bytes_;  // NOLINT(*-avoid-c-arrays)
  size_t capacity_ = 0;
};

}  // namespace
}  // namespace jfr

bool BeginsAsJfr(std::string_view head) { return head.starts_with(jfr::kMagic); }

Result<recording::Recording> ParseJfr(std::string_view bytes, const std::string& name) {
  const auto read = [&](uint64_t offset, size_t size) { return bytes.substr(offset, size); };
  return jfr::FileReader({bytes.size(), read}, name).ReadAll();
}

std::optional<Result<recording::Recording>> ReadIfJfr(const std::string& path) {
  // Opening a pipe, only to close it again, would end its writer.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const Result<os::Fd> file = os::Open(path, O_RDONLY);
  if (!file) return std::nullopt;
  jfr::Window window(file->get());
  if (!BeginsAsJfr(window.Read(0, jfr::kMagic.size()))) return std::nullopt;
  const auto read = [&](uint64_t offset, size_t size) { return window.Read(offset, size); };
  Result<recording::Recording> recording =
      jfr::FileReader({static_cast<uint64_t>(status.st_size), read}, path).ReadAll();
  if (window.error_number() == 0) return recording;
  errno = window.error_number();
  return FailErrno("cannot read {}", path);
}

}  // namespace hotwick::imports
