#include "host/export/collapsed.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/analysis/call_tree.h"
#include "host/export/spellings.h"
#include "host/export/totals.h"
#include "host/os/text.h"

namespace hotwick::exports {
namespace {

// With its separator. The format has no way to quote one.
std::string Spell(std::string_view name) {
  std::string text = os::TerminalSafe(NameOrUnknown(name));
  std::replace(text.begin(), text.end(), ';', ':');
  return text + ';';
}

std::string SpellRoots(const recording::Recording& recording, const recording::Thread& thread,
                       CollapsedRoots roots) {
  std::string text;
  if (roots.processes) {
    const recording::Process& process = recording.processes[thread.process];
    text += Spell(fmt::format("{} (pid {})", ProgramOf(process), process.pid));
  }
  if (roots.threads) text += Spell(fmt::format("{} (tid {})", thread.name, thread.tid));
  return text;
}

}  // namespace

void WriteCollapsed(const recording::Recording& recording, CollapsedRoots roots, Output& output) {
  std::vector<std::string> prefixes;
  std::vector<uint32_t> prefix_of_thread;
  std::unordered_map<std::string, uint32_t> indexes;
  for (const recording::Thread& thread : recording.threads) {
    const auto [entry, added] =
        indexes.try_emplace(SpellRoots(recording, thread, roots), prefixes.size());
    if (added) prefixes.push_back(entry->first);
    prefix_of_thread.push_back(entry->second);
  }
  const analysis::CallTree tree = analysis::BuildCallTree(recording);
  std::vector<std::string> names;
  names.reserve(tree.methods.size());
  for (const auto& method : tree.methods) names.push_back(Spell(method.name));

  const std::vector<Total> totals = SumSamples(recording, [&](const recording::CpuSample& sample) {
    return std::pair(tree.node_of_stack[sample.stack], prefix_of_thread[sample.thread]);
  });
  std::vector<uint32_t> methods;
  std::string line;
  for (const Total& total : totals) {
    if (output.failed()) return;
    line = prefixes[total.owner];
    analysis::ListMethods(tree, total.stack, methods);
    for (const uint32_t method : methods) line += names[method];
    line.back() = ' ';
    if (line.starts_with('#')) line.replace(0, 1, R"(\x23)");  // It would be taken for a comment.
    output.Append(line.append(std::to_string(total.weight)).append("\n"));
  }
}

}  // namespace hotwick::exports
