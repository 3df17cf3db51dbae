#include "host/import/pprof/profile.h"

#include <array>
#include <optional>

#include "host/recording/fields.h"

namespace hotwick::imports::pprof {
namespace {

using recording::Field;
using recording::ForEachField;
using recording::PopVarint;
using recording::Require;

enum Tag : uint8_t {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kString = 6,
  kTime = 9,
  kDuration = 10,
  kPeriodType = 11,
  kPeriod = 12,
  kComment = 13,
  kDefaultType = 14,
  kLastTag = 15,
};

constexpr size_t kMaxRows = 20'000'000;  // Of all tables together.
constexpr size_t kMaxTypes = 256;
constexpr size_t kMaxLabels = 1024;
constexpr size_t kMaxTextSize = size_t{64} << 10;

// The numbers of a message, by their tags.
std::array<uint64_t, 8> NumbersIn(std::string_view message) {
  std::array<uint64_t, 8> numbers{};
  ForEachField(message, [&](const Field& field) {
    if (field.tag < numbers.size()) numbers.at(field.tag) = field.number;
  });
  return numbers;
}

// A repeated number may be packed or not.
void AppendNumbers(const Field& field, size_t limit, std::vector<uint64_t>& numbers) {
  if (field.bytes.data() == nullptr) numbers.push_back(field.number);
  for (std::string_view packed = field.bytes; !packed.empty() && numbers.size() <= limit;) {
    numbers.push_back(PopVarint(packed));
  }
  Require(numbers.size() <= limit);
}

bool HasRightForm(const Field& field) {
  const bool has_bytes = field.bytes.data() != nullptr;
  return field.tag == kComment || field.tag > kLastTag ||
         has_bytes == (field.tag <= kString || field.tag == kPeriodType);
}

void Index(const Field& field, Profile& profile) {
  Require(HasRightForm(field));
  if (field.tag == kSample) profile.samples.push_back(field.bytes);
  if (field.tag == kString) profile.strings.push_back(field.bytes);
  if (field.tag == kTime) profile.time_ns = field.number;
  if (field.tag == kDuration) profile.duration_ns = field.number;
  if (field.tag == kPeriod) profile.period = field.number;
  if (field.tag == kDefaultType) profile.default_type = field.number;
  if (field.tag == kComment) AppendNumbers(field, kMaxRows, profile.comments);
  if (field.tag == kSample || (field.tag > kFunction && field.tag != kPeriodType)) return;
  const auto at = NumbersIn(field.bytes);
  if (field.tag == kSampleType) profile.types.push_back({at[1], at[2]});
  if (field.tag == kPeriodType) profile.period_type = {at[1], at[2]};
  if (field.tag == kMapping) profile.mappings[at[1]] = {at[2], at[4], at[5], at[6]};
  if (field.tag == kLocation) profile.locations[at[1]] = field.bytes;
  if (field.tag == kFunction) profile.functions[at[1]] = {at[2], at[3], at[4]};
  Require(profile.types.size() <= kMaxTypes);
}

// Takes one off `rest`. Empty if the bytes end within it.
std::optional<Field> TakeField(std::string_view& rest) {
  protozero::pbf_reader reader(rest.data(), rest.size());
  try {
    reader.next();
    reader.skip();
  } catch (const protozero::end_of_buffer_exception&) {
    return std::nullopt;
  }
  const std::string_view bytes = rest.substr(0, rest.size() - reader.length());
  rest.remove_prefix(bytes.size());
  Field taken{.tag = UINT32_MAX};
  ForEachField(bytes, [&](const Field& field) { taken = field; });
  return taken;
}

}  // namespace

std::string_view Profile::Text(uint64_t index) const {
  return index != 0 && index < strings.size() ? strings[index].substr(0, kMaxTextSize)
                                              : std::string_view();
}

bool BeginsAsProfile(std::string_view head) {
  constexpr int kFieldsTried = 8;
  Profile profile;
  bool has_control_byte = false;
  try {
    for (int tried = 0; tried < kFieldsTried && !head.empty(); ++tried) {
      const std::string_view before = head;
      const std::optional<Field> field = TakeField(head);
      if (!field) break;
      Require(field->tag <= kLastTag);
      Index(*field, profile);
      // No text has the tags of a message's first two numbers, or the size of the empty string.
      has_control_byte |=
          before.substr(0, before.size() - head.size())
              .find_first_of(std::string_view("\x08\x10\0", 3)) != std::string::npos;
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return has_control_byte && (profile.strings.empty() || profile.strings[0].empty());
}

Result<Profile> IndexProfile(std::string_view bytes, const std::string& name, Builder& builder) {
  Profile profile;
  size_t rows = 0;
  for (std::string_view rest = bytes; !rest.empty();) {
    const size_t offset = bytes.size() - rest.size();
    if (++rows > kMaxRows) {
      return Fail(
          "{} is over a limit at byte {}: a profile may have 20 million samples, locations, "
          "functions and strings",
          name, offset);
    }
    try {
      const std::optional<Field> field = TakeField(rest);
      if (!field) {
        builder.MarkCut(AtByte(offset));
        break;
      }
      Index(*field, profile);
    } catch (const protozero::exception&) {
      builder.MarkDamaged(AtByte(offset), "a field is not one of a profile");
      break;
    }
  }
  return profile;
}

void DecodeSample(std::string_view message, Sample& sample) {
  enum : uint8_t { kLocations = 1, kValues = 2, kLabel = 3 };
  sample.locations.clear();
  sample.values.clear();
  sample.labels.clear();
  ForEachField(message, [&](const Field& field) {
    if (field.tag == kLocations) AppendNumbers(field, kMaxDepth, sample.locations);
    if (field.tag == kValues) AppendNumbers(field, kMaxTypes, sample.values);
    if (field.tag != kLabel) return;
    Require(sample.labels.size() < kMaxLabels);
    const auto at = NumbersIn(field.bytes);
    sample.labels.push_back({at[1], at[2], at[3]});
  });
}

Location DecodeLocation(std::string_view message) {
  enum : uint8_t { kMappingId = 2, kAddress = 3, kLine = 4 };
  Location location;
  ForEachField(message, [&](const Field& field) {
    if (field.tag == kMappingId) location.mapping = field.number;
    if (field.tag == kAddress) location.address = field.number;
    if (field.tag != kLine) return;
    Require(location.lines.size() < kMaxDepth);
    const auto at = NumbersIn(field.bytes);
    location.lines.push_back({at[1], at[2]});
  });
  return location;
}

}  // namespace hotwick::imports::pprof
