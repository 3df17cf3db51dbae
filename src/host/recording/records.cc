#include "host/recording/records.h"

#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/label_records.h"

namespace hotwick::recording {
namespace {

// These keep any record well within a block.
constexpr size_t kMaxTextSize = size_t{128} << 10;
constexpr size_t kMaxListSize = size_t{2} << 20;

std::string_view Capped(std::string_view text) { return text.substr(0, kMaxTextSize); }

void PutTexts(std::string& record, uint32_t tag, const std::vector<std::string>& texts) {
  const size_t limit = record.size() + kMaxListSize;
  for (const std::string& text : texts) {
    if (record.size() < limit) PutElement(record, tag, Capped(text));
  }
}

void PutDropped(std::string& record, const std::map<std::string, uint64_t>& dropped) {
  const size_t limit = record.size() + kMaxListSize;
  for (const auto& [reason, count] : dropped) {
    std::string entry;
    PutBytes(entry, format::dropped::kReason, Capped(reason));
    PutNumber(entry, format::dropped::kCount, count);
    if (record.size() < limit) PutElement(record, format::process::kDropped, entry);
  }
}

std::pair<std::string, uint64_t> DecodeDropped(std::string_view entry) {
  std::pair<std::string, uint64_t> result;
  ForEachField(entry, [&](const Field& field) {
    if (field.tag == format::dropped::kReason) result.first = field.bytes;
    if (field.tag == format::dropped::kCount) result.second = field.number;
  });
  return result;
}

// A later release may write values that we do not know.
template <typename Enum>
Enum KnownOr(uint64_t number, Enum highest, Enum fallback) {
  return number <= static_cast<uint64_t>(highest) ? static_cast<Enum>(number) : fallback;
}

}  // namespace

std::string EncodeSettings(const Settings& settings) {
  namespace tag = format::settings;
  std::string record;
  PutBytes(record, tag::kToolVersion, Capped(settings.tool_version));
  PutBytes(record, tag::kHost, Capped(settings.host));
  PutNumber(record, tag::kStart, settings.start_ns);
  PutNumber(record, tag::kInterval, settings.interval_ns);
  PutNumber(record, tag::kMaxDepth, settings.max_depth);
  PutNumber(record, tag::kWithoutCpu, settings.cpu ? 0 : 1);
  PutNumber(record, tag::kAllocInterval, settings.alloc_interval_bytes);
  PutNumber(record, tag::kLive, settings.live ? 1 : 0);
  PutNumber(record, tag::kGroups, settings.groups.bits);
  return record;
}

Settings DecodeSettings(std::string_view record) {
  namespace tag = format::settings;
  Settings settings;
  ForEachField(record, [&](const Field& field) {
    if (field.tag == tag::kToolVersion) settings.tool_version = field.bytes;
    if (field.tag == tag::kHost) settings.host = field.bytes;
    if (field.tag == tag::kStart) settings.start_ns = field.number;
    if (field.tag == tag::kInterval) settings.interval_ns = field.number;
    if (field.tag == tag::kMaxDepth) settings.max_depth = field.number32();
    if (field.tag == tag::kWithoutCpu) settings.cpu = field.number == 0;
    if (field.tag == tag::kAllocInterval) settings.alloc_interval_bytes = field.number;
    if (field.tag == tag::kLive) settings.live = field.number != 0;
    if (field.tag == tag::kGroups) settings.groups.bits = field.number32();
  });
  return settings;
}

std::string EncodeProcess(uint32_t id, const Process& process) {
  namespace tag = format::process;
  std::string record;
  PutNumber(record, tag::kId, id);
  PutNumber(record, tag::kPid, process.pid);
  PutBytes(record, tag::kRuntime, Capped(process.runtime));
  PutBytes(record, tag::kRuntimeVersion, Capped(process.runtime_version));
  PutTexts(record, tag::kCommand, process.command);
  PutNumber(record, tag::kAttached, process.attached ? 1 : 0);
  PutBytes(record, tag::kTrigger, Capped(process.trigger));
  PutTexts(record, tag::kNotes, process.notes);
  PutNumber(record, tag::kCpu, process.cpu_ns);
  PutDropped(record, process.dropped);
  PutBytes(record, tag::kLabels, EncodeLabelSet(process.labels));
  return record;
}

std::pair<uint32_t, Process> DecodeProcess(std::string_view record) {
  namespace tag = format::process;
  uint32_t id = 0;
  Process process;
  ForEachField(record, [&](const Field& field) {
    if (field.tag == tag::kId) id = field.number32();
    if (field.tag == tag::kPid) process.pid = field.number32();
    if (field.tag == tag::kRuntime) process.runtime = field.bytes;
    if (field.tag == tag::kRuntimeVersion) process.runtime_version = field.bytes;
    if (field.tag == tag::kCommand) process.command.emplace_back(field.bytes);
    if (field.tag == tag::kAttached) process.attached = field.number != 0;
    if (field.tag == tag::kTrigger) process.trigger = field.bytes;
    if (field.tag == tag::kNotes) process.notes.emplace_back(field.bytes);
    if (field.tag == tag::kCpu) process.cpu_ns = field.number;
    if (field.tag == tag::kDropped) process.dropped.insert(DecodeDropped(field.bytes));
    if (field.tag == tag::kLabels) process.labels = DecodeLabelSet(field.bytes);
  });
  return {id, std::move(process)};
}

std::string EncodeThread(uint32_t id, const Thread& thread) {
  namespace tag = format::thread;
  std::string record;
  PutNumber(record, tag::kId, id);
  PutNumber(record, tag::kProcess, thread.process);
  PutNumber(record, tag::kTid, thread.tid);
  PutBytes(record, tag::kName, Capped(thread.name));
  return record;
}

std::pair<uint32_t, Thread> DecodeThread(std::string_view record) {
  namespace tag = format::thread;
  uint32_t id = 0;
  Thread thread;
  ForEachField(record, [&](const Field& field) {
    if (field.tag == tag::kId) id = field.number32();
    if (field.tag == tag::kProcess) thread.process = field.number32();
    if (field.tag == tag::kTid) thread.tid = field.number32();
    if (field.tag == tag::kName) thread.name = field.bytes;
  });
  return {id, std::move(thread)};
}

// What neighbouring frames share comes first, so that it compresses to one match that runs on into
// the name's package.
std::string EncodeFrame(const Frame& frame) {
  namespace tag = format::frame;
  std::string record;
  PutNumber(record, tag::kKind, static_cast<uint64_t>(frame.kind));
  PutNumber(record, tag::kForm, static_cast<uint64_t>(frame.form));
  PutNumber(record, tag::kTier, frame.tier);
  PutNumber(record, tag::kUnnamed, frame.unnamed ? 1 : 0);
  PutNumber(record, tag::kInexact, frame.inexact ? 1 : 0);
  PutBytes(record, tag::kModule, Capped(frame.module));
  PutBytes(record, tag::kBuildId, Capped(frame.build_id));
  PutBytes(record, tag::kSourceFile, Capped(frame.source_file));
  PutBytes(record, tag::kName, Capped(frame.name));
  PutNumber(record, tag::kLine, frame.line);
  PutNumber(record, tag::kOffset, frame.offset);
  if (frame.instruction != 0)
    PutNumber(record, tag::kInstruction, frame.instruction - frame.offset + 1);
  return record;
}

Frame DecodeFrame(std::string_view record) {
  namespace tag = format::frame;
  Frame frame;
  uint64_t instruction = 0;
  ForEachField(record, [&](const Field& field) {
    if (field.tag == tag::kName) frame.name = field.bytes;
    if (field.tag == tag::kKind) {
      frame.kind = KnownOr(field.number, FrameKind::kType, FrameKind::kNative);
    }
    if (field.tag == tag::kForm) {
      frame.form = KnownOr(field.number, CodeForm::kCompiled, CodeForm::kUnknown);
    }
    if (field.tag == tag::kTier) frame.tier = KnownOr<uint8_t>(field.number, UINT8_MAX, 0);
    if (field.tag == tag::kUnnamed) frame.unnamed = field.number != 0;
    if (field.tag == tag::kSourceFile) frame.source_file = field.bytes;
    if (field.tag == tag::kLine) frame.line = field.number32();
    if (field.tag == tag::kInexact) frame.inexact = field.number != 0;
    if (field.tag == tag::kModule) frame.module = field.bytes;
    if (field.tag == tag::kBuildId) frame.build_id = field.bytes;
    if (field.tag == tag::kOffset) frame.offset = field.number;
    if (field.tag == tag::kInstruction) instruction = field.number;
  });
  if (instruction != 0) frame.instruction = frame.offset + instruction - 1;
  return frame;
}

}  // namespace hotwick::recording
