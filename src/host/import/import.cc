#include "host/import/import.h"

#include <array>

#include "host/import/collapsed.h"
#include "host/import/gunzip.h"
#include "host/import/jfr.h"
#include "host/import/nettrace/nettrace.h"
#include "host/import/pprof/pprof.h"
#include "host/recording/file_bytes.h"
#include "host/recording/format.h"
#include "host/recording/reader.h"

namespace hotwick::imports {
namespace {

using recording::Integrity;
using recording::Recording;

constexpr size_t kHeadSize = size_t{1} << 20;
constexpr size_t kMaxUnpackedSize = size_t{1} << 30;

// An empty file is one too, so that its reader says what is wrong.
bool BeginsAsWick(std::string_view head) {
  return recording::format::kMagic.starts_with(head.substr(0, recording::format::kMagic.size()));
}

Result<Recording> ParseWick(std::string_view bytes, const std::string& name) {
  return recording::ParseRecording(bytes, name);
}

struct Format {
  std::string_view title;
  bool (*begins)(std::string_view head);
  Result<Recording> (*parse)(std::string_view bytes, const std::string& name);
};

// Those that have a signature come first.
constexpr auto kFormats = std::to_array<Format>({
    {"a .wick file made by 'hotwick record'", BeginsAsWick, ParseWick},
    {"a JFR recording", BeginsAsJfr, ParseJfr},
    {"a .nettrace", BeginsAsNettrace, ParseNettrace},
    {"pprof", BeginsAsPprof, ParsePprof},
    {"collapsed text", BeginsAsCollapsed, ParseCollapsed},
});

std::string GzipProblem(const Unpacked& unpacked, const std::string& name) {
  return fmt::format("{} is {} at byte {} of its gzip stream", name,
                     unpacked.integrity == Integrity::kCut ? "cut short" : "damaged",
                     unpacked.offset);
}

Result<const Format*> FindFormat(std::string_view bytes, const std::string& name) {
  std::string_view head = bytes.substr(0, kHeadSize);
  Unpacked unpacked;
  if (BeginsAsGzip(head)) {
    unpacked = GunzipStart(head, kHeadSize);
    head = unpacked.bytes;
  }
  // That the head ends within the stream is no fault of the file.
  const bool broken = unpacked.integrity != Integrity::kComplete && unpacked.offset < kHeadSize;
  std::string titles;
  for (const Format& format : kFormats) {
    if (!(broken && head.empty()) && format.begins(head)) return &format;
    if (!titles.empty()) titles += &format == &kFormats.back() ? " or " : ", ";
    titles += format.title;
  }
  if (broken) return Fail("{}: copy it again", GzipProblem(unpacked, name));
  return Fail("{} is not a hotwick recording, nor another profile that hotwick reads: give {}",
              name, titles);
}

Result<Recording> ParseGzipped(const Format& format, std::string_view bytes,
                               const std::string& name) {
  const std::optional<Unpacked> unpacked = Gunzip(bytes, kMaxUnpackedSize);
  if (!unpacked) {
    return Fail("{} unpacks to over the limit of 1 GB: unpack it with gunzip first", name);
  }
  Result<Recording> recording = format.parse(unpacked->bytes, name);
  if (unpacked->integrity == Integrity::kComplete) return recording;
  // What is wrong within follows from this.
  const std::string problem = GzipProblem(*unpacked, name);
  if (!recording) return Fail("{}, and has nothing to read before that: copy it again", problem);
  recording->integrity = unpacked->integrity;
  recording->problem = problem;
  return recording;
}

}  // namespace

Result<Recording> ParseProfile(std::string_view bytes, const std::string& name) {
  const Result<const Format*> format = FindFormat(bytes, name);
  if (!format) return format.error();
  return BeginsAsGzip(bytes) ? ParseGzipped(**format, bytes, name) : (*format)->parse(bytes, name);
}

Result<Recording> ReadProfile(const std::string& path) {
  if (auto flight = ReadIfJfr(path)) return std::move(*flight);
  const Result<std::string> bytes =
      recording::ReadFileBytes(path, kHeadSize, [&](std::string_view head) {
        const Result<const Format*> format = FindFormat(head, path);
        return format ? Status{} : format.error();
      });
  if (!bytes) return bytes.error();
  return ParseProfile(*bytes, path);
}

}  // namespace hotwick::imports
