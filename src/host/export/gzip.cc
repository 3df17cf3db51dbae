#include "host/export/gzip.h"

#include <array>
#include <new>

namespace hotwick::exports {

Gzip::Gzip(Output& output) : output_(output) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  constexpr int kMemoryLevel = 8;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(&stream_); }

void Gzip::Deflate(std::string_view bytes, int flush) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = static_cast<uInt>(bytes.size());
  std::array<char, 16384> chunk;
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream_.avail_out = chunk.size();
    // On a valid stream it can only ask for more input or more room.
    deflate(&stream_, flush);
    output_.Append({chunk.data(), chunk.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

std::string Gzipped(std::string_view bytes) {
  Output output = Output::InMemory();
  Gzip gzip(output);
  gzip.Append(bytes);
  gzip.Finish();
  return output.TakeBytes();
}

}  // namespace hotwick::exports
