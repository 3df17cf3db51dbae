#include "host/recording/file_bytes.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "host/os/file.h"
#include "host/os/progress.h"

namespace hotwick::recording {
namespace {

constexpr size_t kMaxFileSize = size_t{2} << 30;

// Appends until `bytes` has `size` bytes or the file ends.
Status ReadUpTo(int fd, const std::string& path, size_t size, std::string& bytes) {
  std::string chunk(size_t{64} << 10, '\0');
  while (bytes.size() < size) {
    const ssize_t count = read(fd, chunk.data(), std::min(chunk.size(), size - bytes.size()));
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return FailErrno("cannot read {}", path);
    bytes.append(chunk, 0, count);
    os::AddProgress(count);
  }
  return {};
}

}  // namespace

Result<std::string> ReadFileBytes(const std::string& path, size_t head_size,
                                  const std::function<Status(std::string_view)>& check_head) {
  const Result<os::Fd> file = os::Open(path, O_RDONLY);
  if (!file) return file.error();
  std::string bytes;
  Status status = ReadUpTo(file->get(), path, head_size, bytes);
  if (status) status = check_head(bytes);
  if (status) status = ReadUpTo(file->get(), path, kMaxFileSize + 1, bytes);
  if (!status) return status.error();
  if (bytes.size() > kMaxFileSize) {
    return Fail("{} is over the limit of 2 GB: read its start, as cut by 'head -c 1G'", path);
  }
  return bytes;
}

}  // namespace hotwick::recording
