#include "host/push/http.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>
#include <optional>

#include "host/os/digits.h"

namespace hotwick::push {
namespace {

// With all that it brings, it would add milliseconds to the start of every command.
struct Curl {
  static std::optional<Curl> Load() {
    void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) library = dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
    bool whole = library != nullptr;
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
      if (whole) function = reinterpret_cast<Function*>(dlsym(library, name));
      whole = whole && function != nullptr;
    };
    Curl curl;
    decltype(curl_global_init)* start = nullptr;
    find(start, "curl_global_init");
    find(curl.open, "curl_easy_init");
    find(curl.reset, "curl_easy_reset");
    find(curl.set, "curl_easy_setopt");
    find(curl.perform, "curl_easy_perform");
    find(curl.get, "curl_easy_getinfo");
    find(curl.close, "curl_easy_cleanup");
    find(curl.explain, "curl_easy_strerror");
    if (!whole || start(CURL_GLOBAL_DEFAULT) != CURLE_OK) return std::nullopt;
    return curl;
  }

  decltype(curl_easy_init)* open = nullptr;
  decltype(curl_easy_reset)* reset = nullptr;
  decltype(curl_easy_setopt)* set = nullptr;
  decltype(curl_easy_perform)* perform = nullptr;
  decltype(curl_easy_getinfo)* get = nullptr;
  decltype(curl_easy_cleanup)* close = nullptr;
  decltype(curl_easy_strerror)* explain = nullptr;
};

const Curl* Library() {
  static const std::optional<Curl> kCurl = Curl::Load();
  return kCurl ? &*kCurl : nullptr;
}

using Long = decltype(0L);  // What libcurl's options take.

struct Body {
  std::string bytes;
  size_t most;
  bool too_long = false;
};

size_t TakeBytes(char* bytes, size_t /*one*/, size_t count, void* state) {
  Body& body = *static_cast<Body*>(state);
  body.too_long = body.bytes.size() + count > body.most;
  if (body.too_long) return 0;
  body.bytes.append(bytes, count);
  return count;
}

int IsAborted(void* abort, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return abort != nullptr && static_cast<const std::atomic<bool>*>(abort)->load() ? 1 : 0;
}

}  // namespace

HttpClient::~HttpClient() {
  if (handle_ != nullptr) Library()->close(handle_);
}

Status HttpClient::CheckLibrary() {
  return Library() != nullptr
             ? Status{}
             : Fail("cannot load libcurl.so.4: install libcurl4; one built for musl will not do");
}

Result<std::vector<std::string>> HttpClient::MakeHeaders(const Request& request) {
  const auto password = endpoint_.password.Read();
  if (!password) return password.error();
  const auto token = endpoint_.token.Read();
  if (!token) return token.error();
  std::vector<std::string> headers = request.headers;
  headers.insert(headers.end(), {"Expect:", "User-Agent: hotwick"});
  secrets_ = {*password, *token};
  if (!token->empty()) {
    headers.push_back("Authorization: Bearer " + *token);
  } else if (!endpoint_.user.empty()) {
    std::string basic = os::Base64(endpoint_.user + ":" + *password);
    basic.resize((basic.size() + 3) / 4 * 4, '=');
    secrets_.insert(secrets_.begin(), std::move(basic));
    headers.push_back("Authorization: Basic " + secrets_.front());
  }
  if (!endpoint_.tenant.empty()) headers.push_back("X-Scope-OrgID: " + endpoint_.tenant);
  return headers;
}

Result<Reply> HttpClient::Post(const Request& request) {
  if (Status loaded = CheckLibrary(); !loaded) return loaded.error();
  const Curl& curl = *Library();
  if (handle_ == nullptr) handle_ = curl.open();
  if (handle_ == nullptr) return Fail("libcurl is out of memory");
  auto headers = MakeHeaders(request);
  if (!headers) return headers.error();
  std::vector<curl_slist> list(headers->size());
  for (size_t at = 0; at < list.size(); ++at) {
    list[at] = {(*headers)[at].data(), at + 1 < list.size() ? &list[at + 1] : nullptr};
  }
  const std::string url =
      endpoint_.url.substr(0, endpoint_.url.find_last_not_of('/') + 1) + request.path;
  Body body{.most = request.most_reply_bytes};
  std::array<char, CURL_ERROR_SIZE> detail{};

  curl.set(handle_, CURLOPT_URL, url.c_str());
  curl.set(handle_, CURLOPT_HTTPHEADER, list.data());
  curl.set(handle_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  curl.set(handle_, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  curl.set(handle_, CURLOPT_WRITEFUNCTION, TakeBytes);
  curl.set(handle_, CURLOPT_WRITEDATA, &body);
  curl.set(handle_, CURLOPT_XFERINFOFUNCTION, IsAborted);
  curl.set(handle_, CURLOPT_XFERINFODATA, abort_);
  curl.set(handle_, CURLOPT_NOPROGRESS, 0L);
  curl.set(handle_, CURLOPT_NOSIGNAL, 1L);
  curl.set(handle_, CURLOPT_ERRORBUFFER, detail.data());
  curl.set(handle_, CURLOPT_CONNECTTIMEOUT, 10L);
  curl.set(handle_, CURLOPT_TIMEOUT, static_cast<Long>(request.patience.count()));
  if (!endpoint_.ca_file.empty()) {
    curl.set(handle_, CURLOPT_CAINFO, endpoint_.ca_file.c_str());
    curl.set(handle_, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  const CURLcode code = curl.perform(handle_);
  Long status = 0;
  curl_off_t retry_after = 0;
  curl.get(handle_, CURLINFO_RESPONSE_CODE, &status);
  curl.get(handle_, CURLINFO_RETRY_AFTER, &retry_after);
  // It keeps its connection, and forgets what points into this frame.
  curl.reset(handle_);

  if (body.too_long) return Fail("the reply of {} is over {} MB", endpoint_.url, body.most >> 20);
  if (code != CURLE_OK) {
    return Fail("no reply from {}: {}", endpoint_.url,
                detail[0] != '\0' ? detail.data() : curl.explain(code));
  }
  Reply reply{static_cast<int>(status), std::move(body.bytes), std::chrono::seconds(retry_after)};
  if (!reply.succeeded()) {
    reply.complaint = fmt::format("{} answered {}: {}", endpoint_.url, status, Quote(reply.body));
  }
  return reply;
}

std::string HttpClient::Quote(std::string_view text) const {
  constexpr size_t kMostBytes = 300;
  constexpr std::string_view kHidden = "***";
  std::string line(text.substr(0, text.find_last_not_of("\r\n") + 1));
  std::ranges::replace_if(
      line, [](char letter) { return letter == '\r' || letter == '\n'; }, ' ');
  for (const std::string& secret : secrets_) {
    if (secret.empty()) continue;
    for (size_t at = 0; (at = line.find(secret, at)) < kMostBytes; at += kHidden.size()) {
      line.replace(at, secret.size(), kHidden);
    }
  }
  return line.substr(0, kMostBytes);
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded += std::isalnum(byte) != 0 ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace hotwick::push
