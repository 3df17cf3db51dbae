#include "host/symbols/symbolizer.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "host/os/paths.h"
#include "host/os/process_pin.h"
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
constexpr ptrdiff_t kMaxEndedRoots = 32;

using Room = std::atomic<size_t>;

class ElfSymbols final : public ModuleSymbols {
 public:
  ElfSymbols(std::vector<os::ElfFile> files, std::shared_ptr<Room> room)
      : files_(std::move(files)), room_(std::move(room)), is_read_(files_.empty()) {}
  ElfSymbols(const ElfSymbols&) = delete;
  ElfSymbols& operator=(const ElfSymbols&) = delete;
  ~ElfSymbols() override { *room_ += taken_; }

  std::optional<std::string> NameAt(uint64_t address) override {
    Read();
    std::string_view symbol = full_.index.SymbolAt(address);
    if (symbol.empty()) symbol = exported_.index.SymbolAt(address);
    if (symbol.empty()) return std::nullopt;
    return FunctionName(symbol);
  }

  bool was_too_large() const override { return was_too_large_; }
  bool is_read() const { return is_read_; }

  void Read() {
    const std::scoped_lock lock(mutex_);
    for (const os::ElfFile& file : std::exchange(files_, {})) {
      if (full_.index.empty()) ReadTable(file, ".symtab", ".strtab", full_);
      if (exported_.index.empty()) ReadTable(file, ".dynsym", ".dynstr", exported_);
    }
    is_read_ = true;
  }

 private:
  struct Table {
    std::string symbols;
    std::string names;
    SymbolTable index;
  };

  // A sparse file of any size costs its maker nothing.
  void ReadTable(const os::ElfFile& file, std::string_view symbols, std::string_view names,
                 Table& table) {
    const size_t symbol_bytes = file.SizeOf(symbols);
    if (symbol_bytes == 0) return;
    // The index takes about as much again as the symbols.
    size_t room = *room_;
    const size_t bytes = 2 * std::min(symbol_bytes, room) + std::min(file.SizeOf(names), room);
    while (bytes < room && !room_->compare_exchange_weak(room, room - bytes)) {
    }
    if (bytes >= room) {
      was_too_large_ = true;
      return;
    }
    taken_ += bytes;
    table.symbols = file.Copy(symbols);
    table.names = file.Copy(names);
    table.index = SymbolTable(table.symbols, table.names);
  }

  std::vector<os::ElfFile> files_;  // Until they are read.
  std::shared_ptr<Room> room_;      // The bytes that all modules have left.
  std::mutex mutex_;                // For reading them. The tables never change afterwards.
  std::atomic<bool> is_read_;
  size_t taken_ = 0;
  bool was_too_large_ = false;
  Table full_;
  Table exported_;  // A partly stripped .symtab may lack these.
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

// The roots of the living processes and of the latest that have ended, whose last modules may be
// opened only then. What has taken the id of one since is never looked at.
class RecentRoots {
 public:
  struct Entry {
    // What /proc knows it by; 0 once that is no longer its id.
    pid_t CurrentId() const { return pin.Holds() ? pid : 0; }

    pid_t pid;
    os::ProcessPin pin;
    os::Credentials reader;
    os::TargetRoot root;
  };

  // These results are null for a process that was never seen alive.
  std::shared_ptr<const Entry> Add(pid_t pid, os::Credentials reader) {
    os::ProcessPin pin(pid);
    auto root = os::TargetRoot::Of(pid, reader);
    if (!root) return nullptr;
    Forget(pid);
    const auto has_ended = [](const auto& entry) { return !entry->pin.Holds(); };
    const std::scoped_lock lock(mutex_);
    for (auto ended = std::ranges::count_if(entries_, has_ended); ended > kMaxEndedRoots; --ended) {
      entries_.erase(std::ranges::find_if(entries_, has_ended));
    }
    return entries_.emplace_back(
        std::make_shared<Entry>(Entry{pid, std::move(pin), std::move(reader), std::move(*root)}));
  }

  void Forget(pid_t pid) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [pid](const auto& entry) { return entry->pid == pid; });
  }

  std::shared_ptr<const Entry> Find(pid_t pid) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, pid, &Entry::pid);
    std::shared_ptr<Entry> entry = found == entries_.end() ? nullptr : *found;
    lock.unlock();
    if (!entry) {
      auto reader = os::Credentials::Of(pid);
      return reader ? Add(pid, std::move(*reader)) : nullptr;
    }
    // It may have changed its root.
    auto root = os::TargetRoot::Of(pid, entry->reader);
    if (root && entry->pin.Holds()) entry->root = std::move(*root);
    return entry;
  }

 private:
  std::mutex mutex_;
  std::deque<std::shared_ptr<Entry>> entries_;
};

}  // namespace

struct Symbolizer::State {
  RecentRoots roots;
  std::shared_ptr<Room> room;
  std::mutex modules_mutex;
  std::map<std::string, std::weak_ptr<ElfSymbols>> modules;  // By SharingKey.
  std::mutex kernel_mutex;
  std::optional<KernelSymbols> kernel;
  std::mutex bundle_mutex;
  std::shared_ptr<const Bundle> bundle;  // Of the latest executable, which has this key.
  std::string bundle_key;
};

Symbolizer::Symbolizer(size_t table_bytes) : state_(std::make_unique<State>()) {
  state_->room = std::make_shared<Room>(table_bytes);
}
Symbolizer::~Symbolizer() = default;

void Symbolizer::Remember(pid_t pid, os::Credentials reader) {
  state_->roots.Add(pid, std::move(reader));
}

void Symbolizer::Forget(pid_t pid) { state_->roots.Forget(pid); }

std::optional<PortablePdb> Symbolizer::OpenPdb(pid_t pid, const std::string& path,
                                               const std::string& mvid, size_t& budget) {
  const auto process = state_->roots.Find(pid);
  if (process == nullptr) return std::nullopt;
  const os::TargetRoot& root = process->root;
  if (path.starts_with('/')) return FindPdb(root, path, mvid, budget);
  const auto executable = os::OpenExecutable(process->CurrentId());
  if (!executable) return std::nullopt;
  const std::string key = KeyOf(executable->status);
  std::unique_lock lock(state_->bundle_mutex);
  std::shared_ptr<const Bundle> bundle = state_->bundle_key == key ? state_->bundle : nullptr;
  lock.unlock();
  if (!bundle) bundle = std::make_shared<const Bundle>(ReadBundle(*executable));
  lock.lock();
  state_->bundle = bundle;
  state_->bundle_key = key;
  lock.unlock();
  const auto found = bundle->find(path);
  if (found == bundle->end()) return std::nullopt;
  const std::string program = root.OwnPath(os::ExecutablePath(pid));
  return FindBundledPdb(*executable, found->second, root, os::FolderOf(program) + path, mvid,
                        budget);
}

std::shared_ptr<ModuleSymbols> Symbolizer::Open(pid_t pid, const std::string& path,
                                                const std::string& build_id) {
  std::vector<os::ElfFile> files;
  const auto process = state_->roots.Find(pid);
  if (path == "[vdso]") {
    if (auto vdso = OpenVdso(build_id)) files.push_back(std::move(*vdso));
  } else if (process != nullptr && !path.empty()) {
    files = FindModuleFiles(process->root, {process->CurrentId(), path, build_id});
  }

  std::unique_lock lock(state_->modules_mutex);
  auto& modules = state_->modules;
  std::erase_if(modules, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<ElfSymbols>& shared = modules[SharingKey(files)];
  if (auto module = shared.lock()) return module;
  auto module = std::make_shared<ElfSymbols>(std::move(files), state_->room);
  shared = module;
  const auto unread = std::ranges::count_if(modules, [](const auto& entry) {
    const auto other = entry.second.lock();
    return other && !other->is_read();
  });
  lock.unlock();
  if (unread > kMaxUnreadModules) module->Read();
  return module;
}

std::optional<std::string_view> Symbolizer::KernelNameAt(uint64_t address) {
  const std::scoped_lock lock(state_->kernel_mutex);
  if (!state_->kernel) {
    auto listing = os::ReadFile("/proc/kallsyms");
    state_->kernel.emplace(listing ? std::move(*listing) : std::string());
  }
  return state_->kernel->NameAt(address);
}

}  // namespace hotwick::symbols
