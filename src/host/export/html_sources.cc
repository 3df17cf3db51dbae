#include "host/export/html_sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "host/export/html_json.h"
#include "host/os/paths.h"
#include "host/os/utf16.h"

namespace hotwick::exports {
namespace {

namespace fs = std::filesystem;

// A target cannot have a key or a password file put in the page by naming it.
constexpr auto kEndings = std::to_array<std::string_view>(
    {".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".cljc", ".cs", ".fs", ".vb", ".razor",
     ".cshtml", ".c", ".cc", ".cpp", ".h", ".hpp", ".rs", ".go"});
constexpr size_t kTabStop = 4;
// Of the names at the end of its path, how many make a file that of a library's frame.
constexpr size_t kLeastNamesOfLibrary = 3;

size_t CountSharedNames(std::string_view one, std::string_view other) {
  size_t count = 0;
  for (; !one.empty() && !other.empty() && os::FileName(one) == os::FileName(other); ++count) {
    const size_t length = os::FileName(one).size() + 1;
    one.remove_suffix(std::min(length, one.size()));
    other.remove_suffix(std::min(length, other.size()));
  }
  return count;
}

bool DeclaresPackage(const std::vector<std::string>& lines, const std::string& package) {
  const std::string words = "package " + package;
  return std::ranges::any_of(lines, [&](const std::string& line) {
    return line.starts_with(words) && line.find_first_not_of("; {", words.size()) != words.size();
  });
}

std::string ToUtf8(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return std::string(bytes.substr(3));
  return os::HasUtf16Mark(bytes) ? os::FromMarkedUtf16(bytes) : std::string(bytes);
}

}  // namespace

SourceName SourceName::Of(const recording::Frame& frame, bool is_own) {
  SourceName name{frame.source_file, "", is_own};
  std::ranges::replace(name.path, '\\', '/');
  if (name.path.find('/') != std::string::npos || frame.kind != recording::FrameKind::kManaged) {
    return name;
  }
  const std::string_view method = frame.name;
  const size_t type = method.substr(0, method.rfind('.')).rfind('.');
  if (type == std::string::npos) return name;
  name.package = frame.name.substr(0, type);
  std::string folders = name.package + '.';
  std::ranges::replace(folders, '.', '/');
  name.path.insert(0, folders);
  return name;
}

std::vector<std::string> SplitSource(std::string_view bytes) {
  std::vector<std::string> lines(1);
  size_t column = 0;
  char last = 0;
  for (const char byte : ToUtf8(bytes)) {
    if (byte == '\r' || byte == '\n') {
      if (byte != '\n' || last != '\r') lines.emplace_back();
      column = 0;
    } else if (byte == '\t') {
      lines.back().append(kTabStop - column % kTabStop, ' ');
      column = 0;
    } else {
      lines.back() += byte;
      if ((byte & 0xc0) != 0x80) ++column;
    }
    last = byte;
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

Result<SourceFolders> SourceFolders::List(const std::vector<std::string>& folders) {
  SourceFolders listed;
  size_t entries = 0;
  for (const std::string& folder : folders) {
    if (const Status added = listed.Add(folder, entries); !added) return added.error();
  }
  return listed;
}

Status SourceFolders::Add(const std::string& folder, size_t& entries) {
  Result<os::TargetRoot> root = os::TargetRoot::At(folder);
  if (!root) return Fail("{}: give --source a folder of source files", root.error().message);
  const auto index = static_cast<uint32_t>(folders_.size());
  folders_.push_back(std::move(*root));
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (++entries > kMostEntries) {
      return Fail("--source {} has more than {} files: name a folder further down", folder,
                  kMostEntries);
    }
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "node_modules") entry.disable_recursion_pending();
    const auto ends_name = [&](std::string_view ending) { return name.ends_with(ending); };
    std::error_code gone;
    if (!std::ranges::any_of(kEndings, ends_name) ||
        !fs::is_regular_file(entry->symlink_status(gone))) {
      continue;
    }
    by_last_name_[name].push_back({index, entry->path().lexically_relative(folder)});
  }
  if (error) return Fail("cannot list --source {}: {}", folder, error.message());
  return {};
}

SourceText SourceFolders::Read(const File& file) const {
  const Result<std::string> bytes = folders_[file.folder].ReadFile(file.path, kMostFileBytes);
  if (!bytes) return {.path = file.path, .problem = bytes.error().message};
  return {file.path, SplitSource(*bytes)};
}

// The file whose path ends most like the name's. Among equals the first folder wins, and within one
// folder none does: the wrong source is worse than none.
SourceText SourceFolders::Find(const SourceName& name) const {
  const auto named = by_last_name_.find(os::FileName(name.path));
  if (named == by_last_name_.end()) return {};
  const auto all_names = static_cast<size_t>(std::ranges::count(name.path, '/')) + 1;
  const File* best = nullptr;
  size_t most = 0;
  bool is_tied = false;
  for (const File& file : named->second) {
    const size_t shared = CountSharedNames(file.path, name.path);
    if (shared < most) continue;
    if (shared < all_names) {
      const bool fits = name.package.empty() ? name.is_own || shared >= kLeastNamesOfLibrary
                                             : DeclaresPackage(Read(file).lines, name.package);
      if (!fits) continue;
    }
    if (shared > most) best = &file;
    is_tied = shared == most && best != nullptr && (is_tied || best->folder == file.folder);
    most = shared;
  }
  if (best == nullptr) return {};
  if (!is_tied) return Read(*best);
  return {.problem = fmt::format("several files could be {}: give --source a folder further down",
                                 os::FileName(name.path))};
}

std::string HtmlSources::Refer(const SourceName& name) {
  if (folders_ == nullptr) return "null";
  const auto [entry, added] = numbers_.try_emplace(name.path, numbers_.size());
  if (added) {
    SourceText text = folders_->Find(name);
    std::string lines = html::List(text.lines, html::Text);
    if (!text.lines.empty() && json_.size() + lines.size() > kMostBytes) {
      text.problem = fmt::format("a page holds at most {} MB of source", kMostBytes >> 20);
      lines = "[]";
    }
    json_ += fmt::format(R"({}{{"path":{},"lines":{},"problem":{}}})", json_.empty() ? "" : ",",
                         html::Text(text.path), lines, html::Text(text.problem));
  }
  return std::to_string(entry->second);
}

}  // namespace hotwick::exports
