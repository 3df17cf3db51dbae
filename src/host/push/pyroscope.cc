// Pyroscope's push.v1, in binary protobuf over Connect.

#include <fmt/format.h>

#include <cstring>
#include <span>
#include <utility>

#include "host/export/pprof.h"
#include "host/push/profile_backend.h"
#include "host/push/pyroscope_rules.h"
#include "host/recording/fields.h"

namespace hotwick::push {
namespace {

using analysis::Event;
using recording::PutElement;

constexpr std::string_view kPushPath = "/push.v1.PusherService/Push";

// Fields, by message.
enum : uint8_t { kRequestSeries = 1 };
enum : uint8_t { kSeriesLabels = 1, kSeriesSamples = 2 };
enum : uint8_t { kLabelName = 1, kLabelValue = 2 };
enum : uint8_t { kSampleProfile = 1, kSampleId = 2 };

std::string_view SeriesName(Event event) {
  if (event == Event::kCpu) return "process_cpu";
  if (event == Event::kAlloc) return "memory";
  if (event == Event::kLocks) return "mutex";
  return event == Event::kLockHolders ? "mutex_holders" : NameOf(event);
}

std::string SpellUuid(std::span<const uint8_t, 16> id) {
  std::string text = fmt::format("{:02x}", fmt::join(id, ""));
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

class Pyroscope final : public ProfileBackend {
 public:
  Pyroscope(const BackendSettings& settings, const std::atomic<bool>* abort)
      : ProfileBackend(settings, abort) {}

 private:
  void Prepare(recording::Recording& segment) const override { FitToPyroscope(segment); }

  Encoded Encode(recording::Recording& segment, const Part& part) const override {
    // Parts with one time would count as copies.
    const uint64_t shift_ns = uint64_t{part.number} * 1'000'000;
    exports::Output output = exports::Output::InMemory();
    segment.settings.start_ns += shift_ns;
    segment.end_ns += shift_ns;
    exports::WritePprof(segment, part.event, output, false);
    segment.settings.start_ns -= shift_ns;
    segment.end_ns -= shift_ns;
    const std::string profile = output.TakeBytes();

    std::string series;
    recording::LabelSet labels = segment.processes.front().labels;
    labels["__name__"] = SeriesName(part.event);
    for (const auto& [name, value] : labels) {
      std::string label;
      PutElement(label, kLabelName, name);
      PutElement(label, kLabelValue, value);
      PutElement(series, kSeriesLabels, label);
    }
    std::string sample;
    PutElement(sample, kSampleProfile, profile);
    PutElement(sample, kSampleId, SpellUuid(part.id));
    PutElement(series, kSeriesSamples, sample);
    Encoded encoded;
    PutElement(encoded.body, kRequestSeries, series);
    // A gzip stream ends with that size.
    uint32_t unpacked = 0;
    std::memcpy(&unpacked, &profile[profile.size() - sizeof(unpacked)], sizeof(unpacked));
    encoded.unpacked_bytes = unpacked;
    return encoded;
  }

  Request MakeRequest() const override {
    return {.path = std::string(http().url().ends_with(kPushPath) ? "" : kPushPath),
            .headers = {"Content-Type: application/proto", "Connect-Protocol-Version: 1"}};
  }

  // All else is the server's state or our settings, which can be mended.
  Verdict Judge(Reply& reply) const override {
    if (reply.succeeded()) return Verdict::kTaken;
    const bool is_of_profile = reply.status == 400 || reply.status == 413 || reply.status == 422;
    return is_of_profile ? Verdict::kRejected : Verdict::kRetry;
  }
};

}  // namespace

std::unique_ptr<Backend> MakePyroscope(const BackendSettings& settings,
                                       const std::atomic<bool>* abort) {
  return std::make_unique<Pyroscope>(settings, abort);
}

}  // namespace hotwick::push
