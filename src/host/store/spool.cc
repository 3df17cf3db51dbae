#include "host/store/spool.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace hotwick::store {

Spool::Spool(std::string folder, uint64_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {
  for (const SegmentName& name : ListSegments(folder_)) {
    if (name.mark) Enter(name.id, *name.mark);
  }
  KeepToCap();
}

std::string Spool::PathOf(const SegmentId& id, uint64_t delivered) const {
  return folder_ + "/" + SegmentName{id, delivered}.Spell();
}

Status Spool::Link(const std::string& path, const SegmentId& id) {
  if (link(path.c_str(), PathOf(id, 0).c_str()) == 0 || errno == EEXIST) return {};
  const Error error = FailErrno("cannot link {} into {}", path, folder_);
  const std::scoped_lock lock(mutex_);
  ++counts_.by_fate.at(static_cast<size_t>(Fate::kUnspooled));
  return error;
}

void Spool::Admit(const SegmentId& id) {
  const std::scoped_lock lock(mutex_);
  Enter(id, 0);
  KeepToCap();
}

void Spool::Enter(const SegmentId& id, uint64_t delivered) {
  const uint64_t bytes = SizeOnDisk(PathOf(id, delivered));
  if (!entries_.try_emplace(id, Entry{bytes, delivered}).second) return;
  ++counts_.segments;
  counts_.bytes += bytes;
}

Spool::Entries::iterator Spool::Erase(Entries::iterator entry, Fate fate) {
  unlink(PathOf(entry->first, entry->second.delivered).c_str());
  --counts_.segments;
  counts_.bytes -= entry->second.bytes;
  ++counts_.by_fate.at(static_cast<size_t>(fate));
  return entries_.erase(entry);
}

void Spool::KeepToCap() {
  for (auto entry = entries_.begin(); counts_.bytes > most_bytes_ && entry != entries_.end();) {
    const bool taken = std::binary_search(taken_.begin(), taken_.end(), entry->first);
    entry = taken ? std::next(entry) : Erase(entry, Fate::kSpoolFull);
  }
}

std::vector<Spool::Parcel> Spool::TakeOldest(size_t most, uint64_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  std::vector<Parcel> parcels;
  taken_.clear();
  uint64_t bytes = 0;
  for (const auto& [id, entry] : entries_) {
    bytes += entry.bytes;
    // While those that are taken wait, the rest must have room for the newest.
    const bool is_over = bytes > std::min(most_bytes, most_bytes_ / 2);
    if (parcels.size() == most || (is_over && !parcels.empty())) break;
    parcels.push_back({id, PathOf(id, entry.delivered), entry.delivered});
    taken_.push_back(id);
  }
  return parcels;
}

void Spool::CountDelivered(Parcel& parcel) {
  const std::scoped_lock lock(mutex_);
  const std::string path = PathOf(parcel.id, ++parcel.delivered);
  // If this fails, a retry repeats a request, with its id.
  if (std::rename(parcel.path.c_str(), path.c_str()) != 0) return;
  parcel.path = path;
  entries_.at(parcel.id).delivered = parcel.delivered;
}

void Spool::Remove(const SegmentId& id, Fate fate) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = entries_.find(id); entry != entries_.end()) Erase(entry, fate);
}

Spool::Counts Spool::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace hotwick::store
