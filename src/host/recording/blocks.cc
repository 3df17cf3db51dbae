#include "host/recording/blocks.h"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "host/recording/format.h"
#include "host/recording/model.h"

namespace hotwick::recording {
namespace {

constexpr int kLevel = 3;
constexpr int kWindowLog = 20;

// Offsets in a block's header.
constexpr size_t kIndexAt = 4;
constexpr size_t kStoredSizeAt = 8;
constexpr size_t kSizeAt = 12;
constexpr size_t kChecksumAt = 16;
constexpr size_t kHeaderChecksumAt = 20;

void PutWord(std::string& bytes, uint64_t word) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
}

uint32_t WordAt(std::string_view bytes, size_t offset) {
  uint32_t word = 0;
  for (size_t i = 4; i-- > 0;) word = word << 8 | static_cast<uint8_t>(bytes[offset + i]);
  return word;
}

uint64_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

bool IsBlockHeader(std::string_view header) {
  return header.starts_with(format::kBlockMarker) &&
         WordAt(header, kHeaderChecksumAt) == Checksum(header.substr(0, kHeaderChecksumAt));
}

}  // namespace

std::string MakeFileHeader() {
  std::string header(format::kMagic);
  PutWord(header, kFormatVersion);
  return header;
}

Status CheckFileHeader(std::string_view bytes, const std::string& name) {
  if (bytes.empty()) return Fail("{} is empty: make a recording with 'hotwick record'", name);
  if (!format::kMagic.starts_with(bytes.substr(0, format::kMagic.size()))) {
    return Fail(
        "{} is not a hotwick recording: give a .wick file made by 'hotwick record', or collapsed "
        "text",
        name);
  }
  if (bytes.size() < format::kFileHeaderSize) {
    return Fail("{} is cut short within its header: copy or record it again", name);
  }
  const uint32_t version = WordAt(bytes, format::kMagic.size());
  if (version == 0) return Fail("{} is damaged in its header: copy or record it again", name);
  if (version > kFormatVersion) {
    return Fail("{} has format version {}, and this hotwick reads up to {}: use a newer hotwick",
                name, version, kFormatVersion);
  }
  return {};
}

BlockEncoder::BlockEncoder() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!zstd_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_windowLog, kWindowLog);
}

Status BlockEncoder::Encode(std::string_view records, bool ends_segment, std::string& file) {
  std::string stored(ZSTD_compressBound(records.size()), '\0');
  ZSTD_inBuffer in{records.data(), records.size(), 0};
  ZSTD_outBuffer out{stored.data(), stored.size(), 0};
  for (;;) {
    const size_t left =
        ZSTD_compressStream2(zstd_.get(), &out, &in, ends_segment ? ZSTD_e_end : ZSTD_e_flush);
    if (ZSTD_isError(left) != 0) return Fail("cannot compress: {}", ZSTD_getErrorName(left));
    if (left == 0) break;
    stored.resize(stored.size() + left);
    out = {stored.data(), stored.size(), out.pos};
  }
  stored.resize(out.pos);

  std::string header(format::kBlockMarker);
  PutWord(header, index_);
  PutWord(header, stored.size());
  PutWord(header, records.size());
  PutWord(header, Checksum(stored));
  PutWord(header, Checksum(header));
  file.append(header).append(stored);
  index_ = ends_segment ? 0 : index_ + 1;
  return {};
}

BlockDecoder::BlockDecoder(std::string_view file)
    : zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx), file_(file), position_(format::kFileHeaderSize) {
  if (!zstd_) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax, format::kMaxWindowLog);
}

std::optional<Block> BlockDecoder::Next() {
  while (file_.size() - position_ >= format::kBlockHeaderSize) {
    const size_t offset = position_;
    const std::string_view header = file_.substr(offset, format::kBlockHeaderSize);
    if (!IsBlockHeader(header)) {
      Reject(offset);
      position_ = std::min(file_.find(format::kBlockMarker, offset + 1), file_.size());
      continue;
    }
    const uint32_t stored_size = WordAt(header, kStoredSizeAt);
    const std::string_view stored = file_.substr(offset + header.size(), stored_size);
    if (stored.size() < stored_size) break;
    position_ += header.size() + stored.size();

    const uint32_t index = WordAt(header, kIndexAt);
    if ((index == 0 || index == next_index_) && WordAt(header, kChecksumAt) == Checksum(stored) &&
        Decompress(stored, WordAt(header, kSizeAt), index == 0)) {
      next_index_ = index + 1;
      return Block{offset, index == 0, records_};
    }
    Reject(offset);
  }
  return std::nullopt;
}

void BlockDecoder::Reject(size_t offset) {
  if (!first_damage_) first_damage_ = offset;
  ++damages_;
  next_index_ = 0;
}

bool BlockDecoder::Decompress(std::string_view stored, size_t size, bool starts_segment) {
  if (size > format::kMaxBlockSize) return false;
  if (starts_segment) ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
  // The spare byte catches a block that holds more than it declares.
  records_.resize(size + 1);
  ZSTD_inBuffer in{stored.data(), stored.size(), 0};
  ZSTD_outBuffer out{records_.data(), records_.size(), 0};
  while (in.pos < in.size && out.pos < out.size) {
    if (ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &out, &in)) != 0) return false;
  }
  records_.pop_back();
  return out.pos == size;
}

}  // namespace hotwick::recording
