#include "host/import/gunzip.h"

#include <zlib.h>

namespace hotwick::imports {
namespace {

// Returns the size, and keeps the bytes if `keep`.
size_t Inflate(std::string_view packed, size_t limit, bool keep, Unpacked& unpacked) {
  constexpr int kGzipOnly = 16;
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream.avail_in = static_cast<uInt>(packed.size());  // A file has at most 2 GB.
  size_t size = 0;
  std::string chunk(size_t{64} << 10, '\0');
  int status = inflateInit2(&stream, MAX_WBITS + kGzipOnly);
  while (status == Z_OK && size <= limit) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    status = inflate(&stream, Z_NO_FLUSH);
    size += chunk.size() - stream.avail_out;
    if (keep) unpacked.bytes.append(chunk, 0, chunk.size() - stream.avail_out);
    unpacked.offset = packed.size() - stream.avail_in;
    // Zeros may pad the last member.
    if (status == Z_STREAM_END &&
        packed.find_first_not_of('\0', unpacked.offset) != std::string_view::npos) {
      status = inflateReset(&stream);
    }
  }
  inflateEnd(&stream);
  if (status == Z_BUF_ERROR) {
    unpacked.integrity = recording::Integrity::kCut;
  } else if (status != Z_OK && status != Z_STREAM_END) {
    unpacked.integrity = recording::Integrity::kDamaged;
  }
  return size;
}

}  // namespace

bool BeginsAsGzip(std::string_view head) { return head.starts_with("\x1f\x8b"); }

Unpacked GunzipStart(std::string_view packed, size_t size) {
  Unpacked unpacked;
  Inflate(packed, size, /*keep=*/true, unpacked);
  return unpacked;
}

// It is measured first, so that one that is too large costs no memory.
std::optional<Unpacked> Gunzip(std::string_view packed, size_t limit) {
  Unpacked unpacked;
  const size_t size = Inflate(packed, limit, /*keep=*/false, unpacked);
  if (size > limit) return std::nullopt;
  unpacked.bytes.reserve(size);
  Inflate(packed, limit, /*keep=*/true, unpacked);
  return unpacked;
}

}  // namespace hotwick::imports
