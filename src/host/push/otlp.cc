// OTLP over HTTP, in binary protobuf.

#include "host/export/otlp.h"

#include "host/export/gzip.h"
#include "host/push/profile_backend.h"
#include "host/recording/fields.h"

namespace hotwick::push {
namespace {

constexpr std::string_view kOtlpPath = "/v1development/profiles";

// Of an ExportProfilesServiceResponse, and of its partial success.
enum : uint8_t { kPartialSuccess = 1 };
enum : uint8_t { kRejectedProfiles = 1, kErrorMessage = 2 };

class Otlp final : public ProfileBackend {
 public:
  Otlp(const BackendSettings& settings, const std::atomic<bool>* abort)
      : ProfileBackend(settings, abort) {}

 private:
  Encoded Encode(recording::Recording& segment, const Part& part) const override {
    const auto request = exports::EncodeOtlp(
        segment, {.events = {part.event}, .profile_id = {part.id.begin(), part.id.end()}});
    if (!request) return {{}, SIZE_MAX};
    return {exports::Gzipped(*request), request->size()};
  }

  Request MakeRequest() const override {
    return {.path = std::string(http().url().ends_with(kOtlpPath) ? "" : kOtlpPath),
            .headers = {"Content-Type: application/x-protobuf", "Content-Encoding: gzip"}};
  }

  Verdict Judge(Reply& reply) const override {
    for (const int status : {408, 429, 502, 503, 504}) {
      if (reply.status == status) return Verdict::kRetry;
    }
    if (reply.succeeded()) reply.complaint = FindRejection(reply.body);
    return reply.complaint.empty() ? Verdict::kTaken : Verdict::kRejected;
  }

  // A partial success that rejects nothing is a warning.
  std::string FindRejection(std::string_view response) const {
    uint64_t rejected = 0;
    std::string_view why;
    try {
      recording::ForEachField(response, [&](const recording::Field& field) {
        if (field.tag != kPartialSuccess) return;
        recording::ForEachField(field.bytes, [&](const recording::Field& detail) {
          if (detail.tag == kRejectedProfiles) rejected = detail.number;
          if (detail.tag == kErrorMessage) why = detail.bytes;
        });
      });
    } catch (const protozero::exception&) {
      return {};
    }
    return rejected == 0
               ? ""
               : fmt::format("{} rejected a profile: {}", http().url(), http().Quote(why));
  }
};

}  // namespace

std::unique_ptr<Backend> MakeOtlp(const BackendSettings& settings, const std::atomic<bool>* abort) {
  return std::make_unique<Otlp>(settings, abort);
}

}  // namespace hotwick::push
