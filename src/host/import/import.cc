#include "host/import/import.h"

#include "host/import/collapsed.h"
#include "host/recording/blocks.h"
#include "host/recording/file_bytes.h"
#include "host/recording/reader.h"

namespace hotwick::imports {

Result<recording::Recording> ReadProfile(const std::string& path) {
  constexpr size_t kHeadSize = size_t{1} << 20;
  bool collapsed = false;
  const Result<std::string> bytes =
      recording::ReadFileBytes(path, kHeadSize, [&](std::string_view head) {
        Status header = recording::CheckFileHeader(head, path);
        collapsed = !header && BeginsAsCollapsed(head);
        return collapsed ? Status{} : header;
      });
  if (!bytes) return bytes.error();
  return collapsed ? ParseCollapsed(*bytes, path) : recording::ParseRecording(*bytes, path);
}

}  // namespace hotwick::imports
