#include "host/export/html_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "host/analysis/places.h"
#include "host/export/spellings.h"
#include "host/recording/pair_map.h"

namespace hotwick::exports {
namespace {

using recording::Recording;

uint32_t Size(const auto& items) { return static_cast<uint32_t>(items.size()); }

std::vector<bool> FindFrames(const Recording& recording,
                             std::span<const recording::CpuSample> samples) {
  std::vector<bool> stacks(recording.stacks.size());
  for (const recording::CpuSample& sample : samples) stacks[sample.stack] = true;
  std::vector<bool> frames(recording.frames.size());
  for (size_t stack = stacks.size(); stack-- > 0;) {
    if (!stacks[stack]) continue;
    const auto [parent, frame] = recording.stacks[stack];
    frames[frame] = true;
    if (parent != recording::kNoStack) stacks[parent] = true;
  }
  return frames;
}

void AddCode(const Recording& recording, const std::vector<bool>& sampled, HtmlTables& tables) {
  std::unordered_map<std::string_view, uint32_t> code;
  std::unordered_map<std::string_view, uint32_t> types;  // One may be named like a function.
  std::unordered_map<std::string, uint32_t> files;
  recording::PairMap variants;
  recording::PairMap places;
  recording::PairMap frames;
  tables.frame_of_recorded.resize(sampled.size());
  const auto most = static_cast<size_t>(std::count(sampled.begin(), sampled.end(), true));
  code.reserve(most);
  tables.methods.reserve(most);
  for (size_t index = 0; index < sampled.size(); ++index) {
    if (!sampled[index]) continue;
    const recording::Frame& frame = recording.frames[index];
    auto& methods = frame.kind == recording::FrameKind::kType ? types : code;
    const auto [entry, is_new_method] = methods.try_emplace(frame.name, tables.methods.size());
    if (is_new_method) {
      tables.methods.push_back({.name = frame.name,
                                .kind = static_cast<uint8_t>(frame.kind),
                                .is_own = frame.kind == recording::FrameKind::kManaged &&
                                          analysis::AuthorOf(frame) == analysis::Author::kProgram});
    }
    const uint32_t method = entry->second;
    for (const std::string* file : {&frame.module, &frame.source_file}) {
      if (!file->empty()) tables.methods[method].origins.insert(*file);
    }

    uint32_t file = 0;
    if (!frame.source_file.empty()) {
      SourceName name = SourceName::Of(frame, tables.methods[method].is_own);
      file = files.try_emplace(name.path, tables.files.size()).first->second;
      if (file == tables.files.size()) tables.files.push_back(std::move(name));
    }
    // A key that is new makes a new frame, so the next frame's number is free in each map.
    const uint32_t next = Size(tables.frames);
    const uint32_t form = static_cast<uint32_t>(frame.form) << 8 | frame.tier;
    const uint32_t variant = variants.Insert(file, form, next).first;
    const uint32_t place = places.Insert(variant, frame.line, next).first;
    const auto [id, is_new_frame] = frames.Insert(method, place, next);
    if (is_new_frame) tables.frames.push_back({method, frame.form, frame.tier, frame.line, file});
    tables.frame_of_recorded[index] = id;
  }
}

}  // namespace

HtmlTables MakeHtmlTables(const Recording& recording,
                          std::span<const recording::CpuSample> samples) {
  HtmlTables tables;
  AddCode(recording, FindFrames(recording, samples), tables);
  if (recording.processes.size() < 2) return tables;
  for (const recording::Process& process : recording.processes) {
    tables.frame_of_process.push_back(static_cast<uint32_t>(tables.frames.size()));
    tables.frames.push_back({static_cast<uint32_t>(tables.methods.size())});
    std::string command;
    for (const std::string& word : process.command) command += (command.empty() ? "" : " ") + word;
    tables.methods.push_back({LabelProcess(process), HtmlTables::kProcessKind, {command}});
  }
  return tables;
}

std::string LabelProcess(const recording::Process& process) {
  return fmt::format("{} (pid {})", ProgramOf(process), process.pid);
}

}  // namespace hotwick::exports
