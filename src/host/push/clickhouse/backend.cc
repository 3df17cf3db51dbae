#include "host/push/backend.h"

#include "host/push/clickhouse/uploader.h"
#include "host/push/parcels.h"

namespace hotwick::push {
namespace {

// Our rows are always well-formed, so every failure is the server's or the settings', and is
// retried.
class ClickHouse final : public Backend {
 public:
  ClickHouse(const BackendSettings& settings, const std::atomic<bool>* abort)
      : database_(settings.endpoint, settings.database, abort) {}

  Attempt SendSome(store::Spool& spool) override {
    constexpr size_t kMostSegments = 256;
    constexpr uint64_t kMostBytes = uint64_t{1} << 20;  // Their rows take some twenty times that.
    if (Status ready = uploader_.Begin(); !ready) return {ready.error().message, true};
    Attempt attempt;
    std::vector<store::SegmentId> added;
    for (const store::Spool::Parcel& parcel : spool.TakeOldest(kMostSegments, kMostBytes)) {
      const Result<recording::Recording> segment = ReadParcel(parcel, spool);
      if (!segment) {
        attempt = {segment.error().message, IsPassing(segment.error())};
        continue;
      }
      uploader_.Add(*segment, parcel.id);
      added.push_back(parcel.id);
    }
    if (Status sent = uploader_.Send(); !sent) return {sent.error().message, true};
    for (const store::SegmentId& id : added) spool.Remove(id, store::Fate::kSent);
    return attempt;
  }

 private:
  clickhouse::Database database_;
  clickhouse::Uploader uploader_{database_};
};

}  // namespace

std::unique_ptr<Backend> MakeClickHouse(const BackendSettings& settings,
                                        const std::atomic<bool>* abort) {
  return std::make_unique<ClickHouse>(settings, abort);
}

}  // namespace hotwick::push
