#pragma once

#include <string>
#include <string_view>

#include "host/os/result.h"

namespace hotwick::push {

// Where a secret is. It is read for each request, so it can be changed while we run.
struct Secret {
  std::string file;
  std::string variable;

  bool given() const { return !file.empty() || !variable.empty(); }
  // Without a file's byte order mark and last line ends. The error never quotes it.
  Result<std::string> Read() const;
};

struct Endpoint {
  std::string url;  // It has passed CheckUrl.
  std::string user;
  Secret password;
  Secret token;
  std::string tenant;
  std::string ca_file;  // In the place of the system's authorities.

  // That its files and variables can be read.
  Status CheckFiles() const;
};

// Credentials have no place in one, since it is logged. The error does not quote it.
Status CheckUrl(std::string_view url);
Status CheckHeaderValue(std::string_view value);

}  // namespace hotwick::push
