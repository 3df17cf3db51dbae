#pragma once

#include <zlib.h>

#include <string_view>

#include "host/export/output.h"

namespace hotwick::exports {

// Compresses into an Output.
class Gzip {
 public:
  explicit Gzip(Output& output);
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip();

  // `bytes` are fewer than 4 GB.
  void Append(std::string_view bytes) { Deflate(bytes, Z_NO_FLUSH); }
  void Finish() { Deflate({}, Z_FINISH); }

 private:
  void Deflate(std::string_view bytes, int flush);

  Output& output_;
  z_stream stream_{};
};

std::string Gzipped(std::string_view bytes);

}  // namespace hotwick::exports
