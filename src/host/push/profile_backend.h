#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "host/analysis/events.h"
#include "host/push/backend.h"
#include "host/push/http.h"
#include "host/recording/recording.h"

namespace hotwick::push {

// A server that takes one profile in each request. A segment makes one for each event, or several
// where that would be too large. They are the same at each try, and none that has been delivered is
// sent again.
class ProfileBackend : public Backend {
 public:
  // Pyroscope's default limits, which a collector's are above. Its burst is 2 MB.
  static constexpr size_t kMostSamples = 16'000;
  static constexpr size_t kMostBytes = size_t{1500} << 10;

  Attempt SendSome(store::Spool& spool) final;

 protected:
  struct Part {
    analysis::Event event;
    uint32_t number;             // In its segment.
    std::array<uint8_t, 16> id;  // Of no other part, anywhere.
  };
  struct Encoded {
    std::string body;
    size_t unpacked_bytes = 0;
  };
  enum class Verdict : uint8_t { kTaken, kRetry, kRejected };

  ProfileBackend(const BackendSettings& settings, const std::atomic<bool>* abort)
      : http_(settings.endpoint, abort), max_age_(settings.max_age) {}

  // Makes a segment fit the server's rules.
  virtual void Prepare(recording::Recording& /*segment*/) const {}
  // `segment` has only the part's samples.
  virtual Encoded Encode(recording::Recording& segment, const Part& part) const = 0;
  virtual Request MakeRequest() const = 0;
  // It may give the reply a complaint.
  virtual Verdict Judge(Reply& reply) const = 0;

  const HttpClient& http() const { return http_; }

 private:
  // One that is still too large, with a single sample, is left to the server to judge.
  template <typename Item>
  void AddBodies(recording::Recording& segment, std::vector<Item> recording::Recording::*member,
                 std::vector<Item> items, Part& part, std::vector<std::string>& bodies) const;
  std::vector<std::string> MakeBodies(recording::Recording segment,
                                      const store::SegmentId& id) const;

  HttpClient http_;
  std::chrono::nanoseconds max_age_;
  std::pair<store::SegmentId, std::string> rejected_;  // The last, and why.
};

}  // namespace hotwick::push
