#include "host/symbols/bundle.h"

#include <algorithm>
#include <optional>
#include <string_view>

namespace hotwick::symbols {
namespace {

// It lies in the native host at the file's start, after the manifest's offset.
constexpr std::string_view kMarker =
    "\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32"
    "\x13\xf5\xb9\xe6\xef\xae\x33\x18\xee\x3b\x2d\xce\x24\xb3\x6a\xae";
constexpr uint64_t kMaxHostBytes = 32 << 20;
constexpr uint32_t kVersion = 6;
constexpr uint32_t kMaxFiles = 1 << 14;

std::optional<uint64_t> FindManifest(const unwind::Memory& executable, uint64_t size) {
  constexpr uint64_t kStride = 1 << 20;
  std::string part;
  for (uint64_t at = 0; at < std::min(size, kMaxHostBytes); at += kStride) {
    part.resize(std::min(kStride + kMarker.size(), size - at));
    if (!executable.Read(at, part.data(), part.size())) break;
    const size_t found = part.find(kMarker);
    if (found != std::string::npos) return executable.Load<uint64_t>(at + found - sizeof(uint64_t));
  }
  return std::nullopt;
}

class Manifest {
 public:
  Manifest(const unwind::Memory& executable, uint64_t at) : executable_(executable), at_(at) {}

  template <typename T>
  T Take() {
    const auto value = executable_.Load<T>(at_);
    at_ += sizeof(T);
    failed_ |= !value;
    return value.value_or(T{});
  }

  // Its size comes first, in one or two groups of seven bits.
  std::string TakeText() {
    size_t size = Take<uint8_t>();
    if (size >= 0x80) size = size - 0x80 + (Take<uint8_t>() << 7);
    std::string text(size, '\0');
    failed_ |= size > kMaxTextBytes || !executable_.Read(at_, text.data(), size);
    at_ += size;
    return text;
  }

  void Skip(size_t bytes) { at_ += bytes; }
  bool failed() const { return failed_; }

 private:
  static constexpr size_t kMaxTextBytes = 4096;

  const unwind::Memory& executable_;
  uint64_t at_;
  bool failed_ = false;
};

}  // namespace

Bundle ReadBundle(const unwind::Memory& executable, uint64_t size) {
  const uint64_t start = FindManifest(executable, size).value_or(0);
  Manifest manifest(executable, start);
  if (start == 0 || manifest.Take<uint32_t>() != kVersion) return {};
  manifest.Skip(sizeof(uint32_t));  // The minor version.
  const uint32_t count = std::min(manifest.Take<uint32_t>(), kMaxFiles);
  manifest.TakeText();                  // The bundle's id.
  manifest.Skip(5 * sizeof(uint64_t));  // Where two settings files lie, and flags.
  Bundle bundle;
  for (uint32_t i = 0; i < count; ++i) {
    const auto file = manifest.Take<BundledFile>();
    manifest.Skip(1);  // Its kind.
    const std::string path = manifest.TakeText();
    if (manifest.failed()) break;
    bundle[path] = file;
  }
  return bundle;
}

}  // namespace hotwick::symbols
