#include "host/symbols/symbolizer.h"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "host/symbols/assembly_file.h"
#include "host/symbols/function_name.h"
#include "host/symbols/kernel_symbols.h"
#include "host/symbols/module_files.h"
#include "host/symbols/symbol_table.h"

namespace hotwick::symbols {
namespace {

// A process may have thousands of libraries, and the perf events need descriptors more. Modules
// beyond this number are read at once, which closes their files.
constexpr ptrdiff_t kMaxUnreadModules = 128;
constexpr size_t kMaxRememberedRoots = 32;

class ElfSymbols final : public ModuleSymbols {
 public:
  explicit ElfSymbols(std::vector<os::ElfFile> files) : files_(std::move(files)) {}

  std::optional<std::string> NameAt(uint64_t address) override {
    Read();
    std::string_view symbol = full_.SymbolAt(address);
    if (symbol.empty()) symbol = exported_.SymbolAt(address);
    if (symbol.empty()) return std::nullopt;
    return FunctionName(symbol);
  }

  bool is_read() const { return is_read_; }

  void Read() {
    if (std::exchange(is_read_, true)) return;
    for (os::ElfFile& file : files_) {
      if (full_.empty()) full_ = SymbolTable::Read(file, ".symtab", ".strtab");
      if (exported_.empty()) exported_ = SymbolTable::Read(file, ".dynsym", ".dynstr");
      file.Close();
    }
  }

 private:
  std::vector<os::ElfFile> files_;  // They own the bytes that the tables point into.
  bool is_read_ = false;
  SymbolTable full_;
  SymbolTable exported_;  // A partly stripped .symtab may lack these.
};

std::string KeyOf(const struct stat& file) {
  return fmt::format("{}:{}:{}:{}.{} ", file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

// Symbols are shared by file and not by build id, which one target could forge to rename the
// functions of another.
std::string SharingKey(const std::vector<os::ElfFile>& files) {
  std::string key;
  for (const os::ElfFile& file : files) key += KeyOf(file.file().status);
  return key;
}

// The roots of the latest processes: a process's last modules may be opened after it has ended.
class RecentRoots {
 public:
  // Valid until the next call; null for a process that was never seen alive.
  const os::TargetRoot* Of(pid_t pid) {
    const auto is_its = [pid](const auto& entry) { return entry.first == pid; };
    if (auto root = os::TargetRoot::Of(pid)) {
      std::erase_if(roots_, is_its);
      if (roots_.size() == kMaxRememberedRoots) roots_.pop_front();
      roots_.emplace_back(pid, std::move(*root));
    }
    const auto found = std::ranges::find_if(roots_, is_its);
    return found == roots_.end() ? nullptr : &found->second;
  }

 private:
  std::deque<std::pair<pid_t, os::TargetRoot>> roots_;
};

}  // namespace

struct Symbolizer::State {
  RecentRoots roots;
  std::map<std::string, std::weak_ptr<ElfSymbols>> modules;  // By SharingKey.
  std::optional<KernelSymbols> kernel;
  Bundle bundle;  // Of the latest executable, which has this key.
  std::string bundle_key;
};

Symbolizer::Symbolizer() : state_(std::make_unique<State>()) {}
Symbolizer::~Symbolizer() = default;

void Symbolizer::Remember(pid_t pid) { state_->roots.Of(pid); }

std::optional<PortablePdb> Symbolizer::OpenPdb(pid_t pid, const std::string& path,
                                               const std::string& mvid, size_t& budget) {
  const os::TargetRoot* root = state_->roots.Of(pid);
  if (root == nullptr) return std::nullopt;
  if (path.starts_with('/')) return FindPdb(*root, path, mvid, budget);
  const auto executable = os::OpenExecutable(pid);
  if (!executable) return std::nullopt;
  const std::string key = KeyOf(executable->status);
  if (std::exchange(state_->bundle_key, key) != key) state_->bundle = ReadBundle(*executable);
  const auto found = state_->bundle.find(path);
  if (found == state_->bundle.end()) return std::nullopt;
  const std::string program = root->OwnPath(os::ExecutablePath(pid));
  return FindBundledPdb(*executable, found->second, *root,
                        program.substr(0, program.rfind('/') + 1) + path, mvid, budget);
}

std::shared_ptr<ModuleSymbols> Symbolizer::Open(pid_t pid, const std::string& path,
                                                const std::string& build_id) {
  std::vector<os::ElfFile> files;
  const os::TargetRoot* root = state_->roots.Of(pid);
  if (path == "[vdso]") {
    if (auto vdso = OpenVdso(build_id)) files.push_back(std::move(*vdso));
  } else if (root != nullptr && !path.empty()) {
    files = FindModuleFiles(*root, {pid, path, build_id});
  }

  auto& modules = state_->modules;
  std::erase_if(modules, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<ElfSymbols>& shared = modules[SharingKey(files)];
  if (auto module = shared.lock()) return module;
  auto module = std::make_shared<ElfSymbols>(std::move(files));
  shared = module;
  const auto unread = std::ranges::count_if(modules, [](const auto& entry) {
    const auto other = entry.second.lock();
    return other && !other->is_read();
  });
  if (unread > kMaxUnreadModules) module->Read();
  return module;
}

std::optional<std::string_view> Symbolizer::KernelNameAt(uint64_t address) {
  if (!state_->kernel) {
    auto listing = os::ReadFile("/proc/kallsyms");
    state_->kernel.emplace(listing ? std::move(*listing) : std::string());
  }
  return state_->kernel->NameAt(address);
}

}  // namespace hotwick::symbols
