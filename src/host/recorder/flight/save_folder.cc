#include "host/recorder/flight/save_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "base/clock.h"

namespace hotwick::recorder {
namespace {

namespace fs = std::filesystem;

constexpr int kMostNamesTried = 10'000;
constexpr std::string_view kStampForm = "-20261230-110501-";

std::string StampOf(uint64_t time_ns) {
  const auto seconds = static_cast<time_t>(time_ns / base::kNsPerSecond);
  tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "-%Y%m%d-%H%M%S-", &parts)};
}

// Empty unless `rest` is what follows the stem in a save's name.
std::string TagIn(const std::string& rest) {
  std::string form;
  for (const char letter : kStampForm) form += letter == '-' ? "-" : "[0-9]";
  if (fnmatch((form + "*.wick").c_str(), rest.c_str(), 0) != 0) return {};
  const std::string tag = rest.substr(kStampForm.size());
  return tag.substr(0, tag.find_first_of("-."));
}

bool IsOfDeath(std::string_view tag) { return tag == kCrashTag || tag == kOutOfMemoryTag; }

// Some network file systems have only links.
bool RenameToNew(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  return errno != EEXIST && link(from.c_str(), to.c_str()) == 0 && unlink(from.c_str()) == 0;
}

}  // namespace

SaveFolder::SaveFolder(const std::string& output) {
  std::error_code failure;
  output_ = fs::absolute(output, failure).lexically_normal();
  folder_ = output_.parent_path();
  stem_ = output_.extension() == ".wick" ? output_.stem() : output_.filename();
}

Status SaveFolder::Check() const {
  std::error_code failure;
  if (fs::is_other(output_, failure)) {
    return Fail("--keep saves files beside the output, and {} is no file; choose another with -o",
                output_.string());
  }
  if (faccessat(AT_FDCWD, folder_.c_str(), W_OK | X_OK, AT_EACCESS) == 0) return {};
  return Fail("cannot save files in {}: {}; choose another place with -o", folder_.string(),
              std::generic_category().message(errno));
}

SaveFolder::Usage SaveFolder::UsageLike(std::string_view tag) const {
  Usage usage;
  std::error_code failure;
  for (fs::directory_iterator entry(folder_, failure); entry != fs::directory_iterator();
       entry.increment(failure)) {
    const std::string name = entry->path().filename();
    const std::string its_tag = name.starts_with(stem_) ? TagIn(name.substr(stem_.size())) : "";
    if (its_tag.empty() || its_tag == kAskedTag || IsOfDeath(its_tag) != IsOfDeath(tag)) continue;
    const uintmax_t size = entry->file_size(failure);
    usage = {usage.files + 1, usage.bytes + (failure ? 0 : size)};
  }
  return usage;
}

Result<std::string> SaveFolder::Write(std::string_view tag, uint64_t time_ns,
                                      const Pieces& pieces) const {
  const std::string base = folder_ / fmt::format("{}{}{}", stem_, StampOf(time_ns), tag);
  std::string path = base + ".wick";
  std::string partial = folder_ / ".hotwick-XXXXXX";
  const os::Fd file(mkostemp(partial.data(), O_CLOEXEC));
  if (!file) return FailErrno("cannot write {}", path);
  Status status = WritePieces(file.get(), pieces, path);
  for (int number = 2; status && !RenameToNew(partial, path); ++number) {
    if (errno != EEXIST || number == kMostNamesTried) status = FailErrno("cannot write {}", path);
    path = fmt::format("{}-{}.wick", base, number);
  }
  if (status) return path;
  unlink(partial.c_str());
  return status.error();
}

Status WritePieces(int fd, const Pieces& pieces, std::string_view name) {
  for (const auto& piece : pieces) {
    if (Status written = os::WriteAll(fd, *piece, name); !written) return written;
  }
  return {};
}

}  // namespace hotwick::recorder
