#include "host/recorder/codemap/code_sink.h"

#include <algorithm>
#include <cstring>

#include "base/clock.h"
#include "host/os/text.h"
#include "host/os/unix_socket.h"
#include "host/recorder/codemap/jitdump.h"

namespace hotwick::recorder {
namespace {

using Part = wire::CodeRecord::Part;

constexpr size_t kMaxRanges = size_t{1} << 21;
constexpr size_t kMaxTextBytes = size_t{256} << 20;
constexpr uint64_t kMaxMapBytes = uint64_t{1} << 30;
constexpr uint64_t kMaxJitdumpBytes = uint64_t{2} << 30;
constexpr size_t kMaxTailBytes = size_t{1} << 20;
constexpr size_t kMaxNotes = 32;
constexpr uint64_t kRewritePeriodNs = base::kNsPerSecond;

// A class knows only its file's name, and its package says in which folder that is.
std::string JavaPath(const recording::Frame& frame) {
  const size_t method = frame.name.rfind('.');
  const size_t type = method == 0 ? std::string::npos : frame.name.rfind('.', method - 1);
  if (type == std::string::npos || frame.source_file.find('/') != std::string::npos) {
    return frame.source_file;
  }
  std::string folder = frame.name.substr(0, type + 1);
  std::ranges::replace(folder, '.', '/');
  return folder + frame.source_file;
}

}  // namespace

CodeSink::CodeSink(const attach::Target& target, PerfPlaces places, bool follow,
                   std::function<void()> on_current)
    : own_pid_(target.status.own_id),
      is_java_(target.runtime == attach::RuntimeKind::kHotSpot),
      follow_(follow),
      places_(std::move(places)),
      on_current_(std::move(on_current)) {}

Status CodeSink::Begin(int socket) {
  if (!places_.jitdump) return {};
  if (Status made = places_.jitdump->Replace(JitdumpHeader(own_pid_, base::MonotonicNs())); !made) {
    return made;
  }
  const auto file = places_.jitdump->OpenForReading();
  if (!file) return file.error();
  return os::Send(socket, wire::BytesOf(wire::JitdumpFile{}), file->get());
}

void CodeSink::OnRunning() { running_ns_ = base::MonotonicNs(); }

std::string_view CodeSink::Keep(std::string text) {
  if (text_bytes_ > kMaxTextBytes) return {};
  const auto [kept, added] = texts_.insert(std::move(text));
  if (added) text_bytes_ += kept->size();
  return *kept;
}

void CodeSink::Define(const recording::Frame& frame) {
  const bool has_line = frame.line != 0 && !frame.source_file.empty();
  frames_.push_back(
      {frame.unnamed ? "" : Keep(os::TerminalSafe(frame.name)),
       has_line ? Keep(os::TerminalSafe(is_java_ ? JavaPath(frame) : frame.source_file)) : "",
       frame.line});
}

const CodeSink::Place* CodeSink::PlaceOf(wire::FrameId id) const {
  const size_t index = static_cast<size_t>(id) - 1;
  return index < frames_.size() ? &frames_[index] : nullptr;
}

bool CodeSink::Add(const wire::RecordView& record) {
  if (const auto part = record.As<wire::CodeRecord>()) {
    AddPart(*part, record.TailOf(*part));
  } else if (const auto look = record.As<wire::CodeLookRecord>()) {
    look_ = *look;
    if (!current_ && (!has_listed() || look_.unsent != 0)) return true;
    FlushJitdump();
    FlushMaps(false);
    if (!std::exchange(current_, true) && !failure_) on_current_();
  } else if (const auto note = record.As<wire::NoteRecord>()) {
    AddNote(record.TailOf(*note).substr(0, wire::kMaxNameBytes));
  } else {
    return false;
  }
  return true;
}

void CodeSink::AddNote(std::string_view sentence) {
  if (notes_.size() < kMaxNotes) {
    notes_.emplace_back(sentence);
    return;
  }
  notes_.resize(kMaxNotes);
  notes_.push_back(fmt::format("{} more notes were left out.", ++notes_left_out_));
}

void CodeSink::AddPart(const wire::CodeRecord& record, std::string_view tail) {
  const size_t lines = tail.size() / sizeof(wire::CodeLine);
  if (record.part == Part::kBytes) {
    if (code_.size() + tail.size() <= wire::kMaxCodeBytes) code_ += tail;
  } else if (record.part == Part::kLines) {
    if (lines == 0 || lines_.size() + lines > wire::kMaxCodeLines) return;
    lines_.resize(lines_.size() + lines);
    std::memcpy(&lines_[lines_.size() - lines], tail.data(), lines * sizeof(wire::CodeLine));
  } else {
    if (record.part == Part::kEnd) AddPiece(record);
    code_.clear();
    lines_.clear();
  }
}

void CodeSink::AddPiece(const wire::CodeRecord& record) {
  const Place* place = PlaceOf(record.name);
  const uint64_t end = record.start + record.size;
  const auto kind = static_cast<size_t>(record.kind);
  if (place == nullptr || place->name.empty() || end <= record.start || kind >= wire::kCodeKinds ||
      ranges_.all().size() >= kMaxRanges) {
    ++counts_.dropped;
    return;
  }
  const auto added = ranges_.Add(record.start, {end, PerfTimeOf(record.since_ns), place->name});
  ++counts_.pieces[kind];
  if (added.replaced_other && record.kind != wire::CodeKind::kStub) ++counts_.reused;
  map_is_stale_ |= added.replaced || map_tail_.size() > kMaxTailBytes;
  if (!map_is_stale_) AppendMapLine(map_tail_, record.start, end, place->name);
  if (places_.jitdump) AddToJitdump(record, place->name, added.time_ns);
}

// perf lets any mapping that it saw before the jitdump's replace the code that is older than that.
uint64_t CodeSink::PerfTimeOf(uint64_t unix_ns) const {
  const uint64_t now_ns = base::MonotonicNs();
  const uint64_t unix_now_ns = base::UnixNs();
  const uint64_t age_ns = unix_now_ns - std::min(unix_now_ns, unix_ns);
  return std::max(running_ns_, now_ns - std::min(now_ns, age_ns));
}

void CodeSink::AddToJitdump(const wire::CodeRecord& record, std::string_view name,
                            uint64_t time_ns) {
  if (record.size > wire::kMaxCodeBytes || jitdump_bytes_ > kMaxJitdumpBytes) {
    ++counts_.dropped;
    return;
  }
  // Code that could not be read keeps its name.
  code_.resize(record.size);
  std::vector<JitLine> lines;
  for (const wire::CodeLine& line : lines_) {
    const Place* place = PlaceOf(line.frame);
    if (place == nullptr || place->file.empty() || line.offset >= record.size) continue;
    const bool follows =
        lines.empty() || (line.offset > lines.back().offset &&
                          (place->line != lines.back().line || place->file != lines.back().file));
    if (follows) lines.push_back({line.offset, place->line, place->file});
  }
  if (!lines.empty()) ++counts_.with_lines;
  const size_t before = jitdump_tail_.size();
  AppendJitLoad(jitdump_tail_, {own_pid_, loads_++, time_ns, record.start, name, code_, lines});
  jitdump_bytes_ += jitdump_tail_.size() - before;
  if (jitdump_tail_.size() > kMaxTailBytes) FlushJitdump();
}

void CodeSink::FlushJitdump() {
  if (places_.jitdump && !jitdump_tail_.empty() && !failure_)
    Check(places_.jitdump->Append(jitdump_tail_));
  jitdump_tail_.clear();
}

void CodeSink::FlushMaps(bool last) {
  if (failure_) return;
  map_is_stale_ |= places_.maps.front().size() + map_tail_.size() > kMaxMapBytes;
  if (!map_is_stale_) {
    for (PerfFile& map : places_.maps) Check(map.Append(map_tail_));
  } else if (last || base::MonotonicNs() >= next_rewrite_ns_) {
    std::string text;
    for (const auto& [start, range] : ranges_.all()) {
      AppendMapLine(text, start, range.end, range.name);
      if (text.size() > kMaxMapBytes) return Check(Fail("the map would be larger than 1 GB"));
    }
    for (PerfFile& map : places_.maps) Check(map.Replace(text));
    map_is_stale_ = false;
    next_rewrite_ns_ = base::MonotonicNs() + kRewritePeriodNs;
  }
  map_tail_.clear();
}

void CodeSink::Check(const Status& written) {
  if (!written && !failure_) failure_ = written.error();
}

Status CodeSink::Finish() {
  FlushJitdump();
  if (has_listed()) FlushMaps(true);
  return failure_ ? Status{*failure_} : Status{};
}

CodeCounts CodeSink::counts() const {
  CodeCounts counts = counts_;
  counts.unnamed = look_.unnamed;
  counts.missed = look_.missed;
  counts.dropped += look_.unsent;
  return counts;
}

}  // namespace hotwick::recorder
