#include "host/push/endpoint.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "host/os/file.h"

namespace hotwick::push {

Result<std::string> Secret::Read() const {
  constexpr size_t kMostBytes = size_t{16} << 10;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string text;
  if (!file.empty()) {
    auto content = os::ReadFile(file, kMostBytes);
    if (!content) return content.error();
    text = std::move(*content);
  } else if (!variable.empty()) {
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr) return Fail("the variable {} is not set", variable);
    text = value;
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (CheckHeaderValue(text)) return text;
  return Fail("the secret in {} must be one line of text", file.empty() ? variable : file);
}

Status Endpoint::CheckFiles() const {
  for (const Secret& secret : {password, token}) {
    if (const auto text = secret.Read(); !text) return text.error();
  }
  if (ca_file.empty() || access(ca_file.c_str(), R_OK) == 0) return {};
  return FailErrno("cannot read {}", ca_file);
}

Status CheckUrl(std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return Fail("a URL begins with http:// or https://");
  }
  if (url.find_first_of("@?#") != std::string_view::npos) {
    return Fail("a URL may hold no credentials or query: give secrets in a file or a variable");
  }
  const std::string_view rest = url.substr(url.find("//") + 2);
  if (rest.empty() || rest.starts_with('/') || rest.starts_with(':'))
    return Fail("the URL names no host");
  if (!CheckHeaderValue(url) || url.find(' ') != std::string_view::npos) {
    return Fail("a URL may hold no space or control character");
  }
  return {};
}

Status CheckHeaderValue(std::string_view value) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  return std::ranges::none_of(value, is_control) ? Status{} : Fail("it must be one line of text");
}

}  // namespace hotwick::push
