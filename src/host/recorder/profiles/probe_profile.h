#pragma once

#include <cstdint>
#include <string_view>

#include "host/probe/ledger.h"
#include "host/probe/model.h"
#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/labels.h"
#include "host/recorder/profiles/thread_catalog.h"
#include "host/recording/writer.h"
#include "wire/ring.h"

namespace hotwick::recorder {

// Hears from the probe in every process that is recorded.
class ProbeListener {
 public:
  virtual void OnHit(const probe::Hit& hit) = 0;
  // After each run of hits, and at least twice a second.
  virtual void OnProgress(const probe::Progress& progress) = 0;
  // Unless `whole`, the agent went before it had given its last counts.
  virtual void OnEnd(const probe::Progress& progress, bool whole) = 0;

  // The recording's duration counts from when this is first true.
  virtual bool armed() const = 0;
  virtual bool wants_end() const = 0;

 protected:
  ~ProbeListener() = default;
};

struct ProbeJob {
  probe::Request request;
  ProbeListener& listener;
  bool kept = false;      // Whether anyone will read the recording.
  bool summed_up = true;  // At the end. A flight recorder has a summary of its own in each file.
};

// Passes on what one process's probe finds, and writes it to the recording.
class ProbeProfile {
 public:
  ProbeProfile(const ProbeJob& job, uint32_t pid, recording::Writer& writer, FrameCatalog& catalog,
               ThreadCatalog& threads)
      : job_(job),
        writer_(writer),
        catalog_(catalog),
        threads_(threads),
        ledger_(job.request.plan, pid) {}

  // False for a record that is not a probe's.
  bool Add(const wire::RecordView& record, AnnouncedLabels& labels);
  void Publish() const { job_.listener.OnProgress(ledger_.progress()); }
  void Finish(bool whole);

  const probe::Progress& progress() const { return ledger_.progress(); }

 private:
  void AddHit(const wire::HitRecord& record, std::string_view tail, std::string_view labels);
  Stack StackOf(std::string_view frames, bool truncated);

  const ProbeJob& job_;
  recording::Writer& writer_;
  FrameCatalog& catalog_;
  ThreadCatalog& threads_;
  probe::Ledger ledger_;
};

}  // namespace hotwick::recorder
