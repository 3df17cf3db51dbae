#include "host/store/archive.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/clock.h"
#include "host/os/planted_file.h"
#include "host/store/segment_reader.h"

namespace hotwick::store {
namespace {

// Recordings hold command lines.
Status MakeFolder(const std::string& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST) return {};
  return FailErrno("cannot make the folder {}", path);
}

// Whoever can write there could lead us, who may be root, to write and delete elsewhere.
Status CheckIsOurs(const std::string& root) {
  if (const auto followed = os::FollowUnlessPlanted(root); !followed) return followed.error();
  struct stat status {};
  if (stat(root.c_str(), &status) != 0) return FailErrno("cannot use the folder {}", root);
  if (!S_ISDIR(status.st_mode)) return Fail("{} is not a folder", root);
  const bool is_shared = (status.st_mode & S_IWOTH) != 0 ||
                         ((status.st_mode & S_IWGRP) != 0 && status.st_gid != getegid());
  if (status.st_uid == geteuid() && !is_shared) return {};
  return Fail("{} belongs to another user, or others can write it: choose a folder of your own",
              root);
}

}  // namespace

Result<std::unique_ptr<Archive>> Archive::Open(const std::string& root, Caps caps) {
  std::error_code told_below;
  const std::filesystem::path named(root.substr(0, root.find_last_not_of('/') + 1));
  std::filesystem::create_directories(named.parent_path(), told_below);
  if (Status made = MakeFolder(root); !made) return made.error();
  if (Status ours = CheckIsOurs(root); !ours) return ours.error();
  auto lock = os::Open(root + "/.lock", O_WRONLY | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (!lock) return lock.error();
  if (flock(lock->get(), LOCK_EX | LOCK_NB) != 0) {
    return Fail("another hotwick daemon uses {}: stop that one, or choose another folder", root);
  }
  return std::unique_ptr<Archive>(new Archive(root, caps, std::move(*lock)));
}

Result<Spool*> Archive::AddSpool(const std::string& name, uint64_t most_bytes) {
  const std::string folder = root_ + "/.spool/" + name;
  if (Status made = MakeFolder(root_ + "/.spool"); !made) return made.error();
  if (Status made = MakeFolder(folder); !made) return made.error();
  const std::string trial = folder + "/.trial";
  if (link((root_ + "/.lock").c_str(), trial.c_str()) != 0 && errno != EEXIST) {
    return FailErrno("a spool needs hard links, and cannot make one in {}", folder);
  }
  unlink(trial.c_str());
  return &spools_.emplace_back(folder, most_bytes);
}

Status Archive::Recover() {
  Status outcome;
  for (const std::string& folder : ListServiceFolders(root_)) {
    for (const SegmentName& name : ListSegments(root_ + "/" + folder)) {
      if (name.mark) {
        Enter(folder, name.id, *name.mark);
        continue;
      }
      const std::string path = PathOf(folder, name);
      if (SizeOnDisk(path) == 0 && unlink(path.c_str()) == 0) continue;
      const auto left = ReadSegment(path);
      const Status sealed = SealIn(folder, name.id, left ? left->end_ns / base::kNsPerMs : 0);
      if (!sealed) outcome = sealed;
    }
  }
  std::ranges::sort(sealed_, {}, &Sealed::end_ms);
  return outcome;
}

std::string Archive::PathOf(const std::string& folder, const SegmentName& name) const {
  return fmt::format("{}/{}/{}", root_, folder, name.Spell());
}

Result<os::Fd> Archive::Create(const std::string& service, const SegmentId& id) {
  const std::string folder = FolderOfService(service);
  // Trim removes folders that are empty.
  const std::scoped_lock lock(mutex_);
  if (Status made = MakeFolder(root_ + "/" + folder); !made) return made.error();
  return os::Open(PathOf(folder, {id}), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
}

Status Archive::Seal(const std::string& service, const SegmentId& id, uint64_t end_ms) {
  return SealIn(FolderOfService(service), id, end_ms);
}

Status Archive::SealIn(const std::string& folder, const SegmentId& id, uint64_t end_ms) {
  end_ms = std::max(end_ms, id.start_ms);
  const std::string path = PathOf(folder, {id});
  if (const auto file = os::Open(path, O_RDONLY)) fdatasync(file->get());
  Status outcome;
  std::vector<Spool*> linked;
  for (Spool& spool : spools_) {
    const Status made = spool.Link(path, id);
    if (made) linked.push_back(&spool);
    if (!made) outcome = made;
  }
  if (std::rename(path.c_str(), PathOf(folder, {id, end_ms}).c_str()) != 0) {
    return FailErrno("cannot seal {}", path);
  }
  for (Spool* spool : linked) spool->Admit(id);
  const std::scoped_lock lock(mutex_);
  Enter(folder, id, end_ms);
  ++counts_.sealed;
  return outcome;
}

void Archive::Enter(const std::string& folder, const SegmentId& id, uint64_t end_ms) {
  const auto entry = folders_.try_emplace(folder).first;
  ++entry->second;
  sealed_.push_back({id, end_ms, SizeOnDisk(PathOf(folder, {id, end_ms})), &entry->first});
  counts_.bytes += sealed_.back().bytes;
}

void Archive::Trim(uint64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  for (; !sealed_.empty(); sealed_.pop_front()) {
    const Sealed& oldest = sealed_.front();
    const bool too_old = oldest.end_ms + caps_.age_ms < now_ms;
    if (!too_old && counts_.bytes <= caps_.bytes) return;
    unlink(PathOf(*oldest.folder, {oldest.id, oldest.end_ms}).c_str());
    counts_.bytes -= oldest.bytes;
    ++(too_old ? counts_.too_old : counts_.too_many);
    const auto folder = folders_.find(*oldest.folder);
    if (--folder->second != 0) continue;
    rmdir((root_ + "/" + folder->first).c_str());
    folders_.erase(folder);
  }
}

Archive::Counts Archive::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace hotwick::store
