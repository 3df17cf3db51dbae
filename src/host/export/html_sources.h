#pragma once

// The source files that a page shows. Their names come from the target, so a name is never opened:
// it is only compared with the files that were listed in the user's folders.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "host/os/target_root.h"
#include "host/recording/model.h"

namespace hotwick::exports {

// A source file, as a frame knows it.
struct SourceName {
  std::string path;     // With its package's folders, if it has a package.
  std::string package;  // Of a file that the runtime knows only by its last name, as a JVM does.
  bool is_own = false;

  static SourceName Of(const recording::Frame& frame, bool is_own);
};

struct SourceText {
  std::string path;  // Within its folder.
  std::vector<std::string> lines;
  std::string problem;  // Unless it is empty, why there are no lines.
};

class SourceFolders {
 public:
  static constexpr size_t kMostEntries = 500'000;
  static constexpr size_t kMostFileBytes = 1 << 20;

  // It follows no link within them, and leaves out hidden folders and node_modules.
  static Result<SourceFolders> List(const std::vector<std::string>& folders);

  SourceText Find(const SourceName& name) const;

 private:
  struct File {
    uint32_t folder = 0;
    std::string path;
  };

  Status Add(const std::string& folder, size_t& entries);
  SourceText Read(const File& file) const;

  std::vector<os::TargetRoot> folders_;
  std::map<std::string, std::vector<File>, std::less<>> by_last_name_;
};

// UTF-8, or UTF-16 after its byte-order mark. Tabs become blanks.
std::vector<std::string> SplitSource(std::string_view bytes);

// The sources of one page, numbered as they are first asked for.
class HtmlSources {
 public:
  static constexpr size_t kMostBytes = 16 << 20;

  // Without folders the page has no sources.
  explicit HtmlSources(const SourceFolders* folders) : folders_(folders) {}

  // The JSON of its number, or null.
  std::string Refer(const SourceName& name);
  std::string Json() const { return '[' + json_ + ']'; }

 private:
  const SourceFolders* folders_;
  std::map<std::string, size_t> numbers_;
  std::string json_;
};

}  // namespace hotwick::exports
