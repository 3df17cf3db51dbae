#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "host/push/endpoint.h"

namespace hotwick::push {

struct Request {
  std::string path;  // After the endpoint's URL.
  std::string_view body;
  std::vector<std::string> headers;
  size_t most_reply_bytes = size_t{1} << 20;
  std::chrono::seconds patience{60};
};

struct Reply {
  int status = 0;
  std::string body;
  std::chrono::seconds retry_after{};
  std::string complaint;  // Unless it succeeded: its status and first words, without our secrets.

  bool succeeded() const { return status >= 200 && status < 300; }
};

// Posts to one server, and keeps its connection. It verifies TLS, and follows no redirect.
class HttpClient {
 public:
  // A request is given up within a second once `abort` is set.
  explicit HttpClient(Endpoint endpoint, const std::atomic<bool>* abort = nullptr)
      : endpoint_(std::move(endpoint)), abort_(abort) {}
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  // Whether libcurl can be loaded.
  static Status CheckLibrary();

  // An error means that no whole reply came: the server may or may not have acted.
  Result<Reply> Post(const Request& request);
  // The start of what the server said, fit for a log.
  std::string Quote(std::string_view text) const;

  const std::string& url() const { return endpoint_.url; }

 private:
  Result<std::vector<std::string>> MakeHeaders(const Request& request);

  Endpoint endpoint_;
  const std::atomic<bool>* abort_;
  void* handle_ = nullptr;
  std::vector<std::string> secrets_;  // Of the last request, in each form that was sent.
};

// For a URL's query.
std::string PercentEncoded(std::string_view text);

}  // namespace hotwick::push
