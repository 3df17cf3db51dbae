#include "host/export/otlp_dictionary.h"

#include <algorithm>
#include <charconv>

#include "host/export/spellings.h"
#include "host/os/text.h"
#include "host/recording/fields.h"

namespace hotwick::exports {
namespace {

using recording::FrameKind;
using recording::PushVarint;
using recording::PutBytes;
using recording::PutElement;
using recording::PutNumber;

// Fields, by message.
enum : uint8_t { kLinkTraceId = 1, kLinkSpanId = 2 };
enum : uint8_t { kValueString = 1, kValueInteger = 3 };
enum : uint8_t { kAttributeKey = 1, kAttributeValue = 2 };
enum : uint8_t { kStackLocations = 1 };
enum : uint8_t { kLocationMapping = 1, kLocationAddress, kLocationLines, kLocationAttributes };
enum : uint8_t { kLineFunction = 1, kLineNumber = 2 };
enum : uint8_t { kFunctionName = 1, kFunctionFile = 3 };
enum : uint8_t { kMappingLimit = 2, kMappingFile = 4, kMappingAttributes = 5 };

constexpr size_t kTraceIdSize = 16;
constexpr size_t kSpanIdSize = 8;

// These two give values of profile.frame.type, or nothing where none applies.
std::string_view TypeOfManagedCode(const recording::Process& process) {
  return process.runtime == "hotspot" ? "jvm" : process.runtime == "coreclr" ? "dotnet" : "";
}

std::string_view TypeOf(const recording::Frame& frame, std::string_view managed) {
  if (frame.kind == FrameKind::kManaged) return managed;
  if (frame.kind == FrameKind::kKernel) return "kernel";
  return frame.kind == FrameKind::kNative || frame.kind == FrameKind::kRuntime ? "native" : "";
}

// Empty unless it is so many bytes, not all zero.
std::string IdFromHex(std::string_view hex, size_t size) {
  if (hex.size() != 2 * size || hex.find_first_not_of('0') == std::string_view::npos) return "";
  std::string id;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    uint8_t byte = 0;
    if (std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr != hex.data() + 2) return "";
    id.push_back(static_cast<char>(byte));
  }
  return id;
}

void PutIndex(std::string& message, uint32_t packed_field, uint32_t index) {
  std::string packed;
  PushVarint(packed, index);
  PutElement(message, packed_field, packed);
}

}  // namespace

// A member of a oneof is written even if it is empty or 0.
std::string OtlpText(std::string_view text) {
  std::string value;
  PutElement(value, kValueString, os::ValidUtf8(text));
  return value;
}

std::string OtlpNumber(uint64_t number) {
  std::string value;
  protozero::pbf_writer(value).add_uint64(kValueInteger, number);
  return value;
}

OtlpDictionary::OtlpDictionary(const recording::Recording& recording) : recording_(recording) {
  for (Table* table : {&mappings_, &locations_, &functions_, &strings_, &attributes_, &stacks_}) {
    Intern(*table, "");
  }
  // Some decoders want ids of full length, even in the link that stands for none.
  std::string link;
  PutBytes(link, kLinkTraceId, std::string(kTraceIdSize, '\0'));
  PutBytes(link, kLinkSpanId, std::string(kSpanIdSize, '\0'));
  Intern(links_, std::move(link));
  for (const recording::Frame& frame : recording.frames) {
    if (frame.module.empty()) continue;
    uint64_t& limit = limits_[{frame.module, frame.build_id}];
    limit = std::max({limit, AddressOf(frame), AddressOf(frame) + 1});
  }
}

uint32_t OtlpDictionary::String(std::string_view text) {
  return Intern(strings_, os::ValidUtf8(text));
}

uint32_t OtlpDictionary::Attribute(std::string_view key, std::string_view value) {
  std::string attribute;
  PutNumber(attribute, kAttributeKey, String(key));
  PutElement(attribute, kAttributeValue, value);
  return Intern(attributes_, std::move(attribute));
}

uint32_t OtlpDictionary::Link(std::string_view trace_id, std::string_view span_id) {
  const std::string trace = IdFromHex(trace_id, kTraceIdSize);
  const std::string span = IdFromHex(span_id, kSpanIdSize);
  if (trace.empty() || span.empty()) return 0;
  std::string link;
  PutBytes(link, kLinkTraceId, trace);
  PutBytes(link, kLinkSpanId, span);
  return Intern(links_, std::move(link));
}

uint32_t OtlpDictionary::Stack(uint32_t stack, uint32_t process) {
  const std::string_view runtime = TypeOfManagedCode(recording_.processes[process]);
  OfRuntime& known = known_[runtime];
  known.stacks.resize(recording_.stacks.size());
  known.locations.resize(recording_.frames.size());
  if (known.stacks[stack] != 0) return known.stacks[stack];
  std::string leaf_first;
  for (uint32_t node = stack; node != recording::kNoStack; node = recording_.stacks[node].parent) {
    const uint32_t frame = recording_.stacks[node].frame;
    uint32_t& location = known.locations[frame];
    if (location == 0) location = Location(recording_.frames[frame], runtime);
    PushVarint(leaf_first, location);
  }
  std::string message;
  PutElement(message, kStackLocations, leaf_first);
  return known.stacks[stack] = Intern(stacks_, std::move(message));
}

// A message's fields may come in any order, so the tables are written as they grow.
uint32_t OtlpDictionary::Intern(Table& table, std::string item) {
  const auto [entry, added] = table.indexes.try_emplace(std::move(item), table.indexes.size());
  if (added) PutElement(encoded_, table.field, entry->first);
  return entry->second;
}

uint32_t OtlpDictionary::Location(const recording::Frame& frame, std::string_view runtime) {
  std::string function;
  PutNumber(function, kFunctionName, String(NameOrUnknown(frame.name)));
  PutNumber(function, kFunctionFile, String(frame.source_file));
  std::string line;
  PutNumber(line, kLineFunction, Intern(functions_, std::move(function)));
  PutNumber(line, kLineNumber, frame.line);
  std::string location;
  if (!frame.module.empty()) {
    PutNumber(location, kLocationMapping, Mapping(frame));
    PutNumber(location, kLocationAddress, AddressOf(frame));
  }
  PutElement(location, kLocationLines, line);
  if (const std::string_view type = TypeOf(frame, runtime); !type.empty()) {
    PutIndex(location, kLocationAttributes, Attribute("profile.frame.type", OtlpText(type)));
  }
  return Intern(locations_, std::move(location));
}

// Addresses are those of the file, so each mapping starts at 0.
uint32_t OtlpDictionary::Mapping(const recording::Frame& frame) {
  std::string mapping;
  PutNumber(mapping, kMappingLimit, limits_.at({frame.module, frame.build_id}));
  PutNumber(mapping, kMappingFile, String(frame.module));
  if (!frame.build_id.empty()) {
    PutIndex(mapping, kMappingAttributes,
             Attribute("process.executable.build_id.gnu", OtlpText(frame.build_id)));
  }
  return Intern(mappings_, std::move(mapping));
}

}  // namespace hotwick::exports
