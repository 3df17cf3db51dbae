#include "host/analysis/diff.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "host/analysis/call_tree.h"
#include "host/analysis/methods.h"
#include "host/recording/pair_map.h"
#include "host/recording/untimed.h"

namespace hotwick::analysis {
namespace {

using recording::kNoStack;
using recording::Recording;

constexpr double kFalseAlarms = 0.01;
// With fewer in both recordings together, a share can show nothing, and is not counted as tested.
constexpr double kLeastSamples = 10;

// Kish's effective size. Kernel time and losses come in lumps that were counted, not drawn, so
// those do not make the rest less certain.
Diff::Side Weigh(const Recording& recording) {
  Diff::Side side{.samples = recording.samples.size()};
  double drawn = 0;
  double squares = 0;
  for (const recording::CpuSample& sample : recording.samples) {
    side.weight += sample.weight;
    const recording::FrameKind leaf = recording.frames[recording.stacks[sample.stack].frame].kind;
    if (leaf == recording::FrameKind::kKernel || leaf == recording::FrameKind::kMarker) continue;
    drawn += static_cast<double>(sample.weight);
    squares += std::pow(static_cast<double>(sample.weight), 2);
  }
  // In a file of samples without an interval, a weight counts them.
  const bool counts = recording.settings.cpu && recording.settings.interval_ns == 0;
  if (counts) side.samples = side.weight;
  side.worth = drawn == 0 || counts ? static_cast<double>(side.samples)
                                    : static_cast<double>(side.weight) * drawn / squares;
  return side;
}

// The standard errors that a normal value passes, either way, with this chance.
double ErrorsPassedWith(double chance) {
  double errors = 1;
  while (std::erfc(errors / std::sqrt(2)) > chance) errors += 0.01;
  return errors;
}

// The test of two proportions, with Bonferroni's correction.
class NoiseMeter {
 public:
  explicit NoiseMeter(const Diff& diff) : before_(diff.before.worth), after_(diff.after.worth) {}

  // Gives each its noise, as one family of tests.
  void Measure(const std::vector<Shift*>& shifts) {
    const auto tested = std::ranges::count_if(
        shifts, [&](const Shift* shift) { return SamplesOf(*shift) >= kLeastSamples; });
    errors_ = ErrorsPassedWith(kFalseAlarms / static_cast<double>(std::max<ptrdiff_t>(tested, 1)));
    for (Shift* shift : shifts) shift->noise = NoiseOf(*shift);
  }

  // Within the last family.
  double NoiseOf(const Shift& shift) const {
    const double pooled = std::min(SamplesOf(shift) / (before_ + after_), 1.0);
    const double step = 1 / before_ + 1 / after_;
    // Counts are whole and rare ones are skewed, which the last two terms allow for.
    const double skew = (errors_ * errors_ - 1) / 6 * std::abs(1 / before_ - 1 / after_);
    return errors_ * std::sqrt(pooled * (1 - pooled) * step) + step / 2 + skew;
  }

 private:
  double SamplesOf(const Shift& shift) const {
    return shift.before * before_ + shift.after * after_;
  }

  double before_;
  double after_;
  double errors_ = 0;
};

class Merger {
 public:
  explicit Merger(Diff& diff) : diff_(diff) {}

  void Add(const Recording& recording, double Shift::*side) {
    const CallTree tree = BuildCallTree(recording);
    const auto share = [&](uint64_t weight) {
      return static_cast<double>(weight) / static_cast<double>(tree.total);
    };
    for (const MethodWeight& weight : WeighMethods(tree)) {
      MethodShift& method = diff_.methods[IndexOf(weight.method)];
      method.self.*side += share(weight.self);
      method.total.*side += share(weight.total);
    }
    std::vector<uint32_t> merged;
    merged.reserve(tree.nodes.size());
    for (const CallTree::Node& node : tree.nodes) {
      const PathShift path{node.parent == kNoStack ? kNoStack : merged[node.parent],
                           IndexOf(tree.methods[node.method])};
      const auto [index, added] =
          paths_.Insert(path.parent, path.method, static_cast<uint32_t>(diff_.paths.size()));
      if (added) diff_.paths.push_back(path);
      diff_.paths[index].total.*side += share(node.total);
      merged.push_back(index);
    }
  }

 private:
  uint32_t IndexOf(const CallTree::Method& method) {
    const auto [entry, added] = methods_.try_emplace(method.name, diff_.methods.size());
    if (added) diff_.methods.push_back({std::string(method.name), method.kind});
    return entry->second;
  }

  Diff& diff_;
  std::unordered_map<std::string_view, uint32_t> methods_;
  recording::PairMap paths_;
};

bool IsTrace(const Recording& recording) {
  return std::ranges::any_of(recording.processes, [](const recording::Process& process) {
    return process.runtime == "coreclr" && process.trigger == recording::kImportedTrigger;
  });
}

void ForgetTypeArguments(Recording& recording) {
  for (recording::Frame& frame : recording.frames) {
    if (frame.kind != recording::FrameKind::kManaged) continue;
    std::string name;
    int depth = 0;
    for (const char letter : frame.name) {
      if (letter == '<') ++depth;
      if (depth == 0) name += letter;
      if (letter == '>' && depth > 0) --depth;
    }
    frame.name = std::move(name);
  }
}

}  // namespace

double MethodShift::RealChange() const {
  const double own = self.real() ? self.change() : 0;
  const double all = total.real() ? total.change() : 0;
  return std::abs(own) >= std::abs(all) ? own : all;
}

double MethodShift::RealRise() const {
  return std::max({self.real() ? self.change() : 0, total.real() ? total.change() : 0, 0.0});
}

Diff Compare(const Recording& before, const Recording& after) {
  Diff diff{Weigh(before), Weigh(after)};
  Merger merger(diff);
  merger.Add(before, &Shift::before);
  merger.Add(after, &Shift::after);

  std::vector<Shift*> shifts;
  for (MethodShift& method : diff.methods)
    shifts.insert(shifts.end(), {&method.self, &method.total});
  NoiseMeter meter(diff);
  meter.Measure(shifts);
  diff.most_noise = meter.NoiseOf({0.5, 0.5});
  shifts.clear();
  for (PathShift& path : diff.paths) shifts.push_back(&path.total);
  meter.Measure(shifts);
  return diff;
}

void ForgetOffsets(Recording& recording) {
  for (recording::Frame& frame : recording.frames) {
    if (frame.unnamed) frame.name.resize(std::min(frame.name.rfind("+0x"), frame.name.size()));
  }
}

void AlignGenericNames(Recording& before, Recording& after) {
  if (IsTrace(before) == IsTrace(after)) return;
  ForgetTypeArguments(before);
  ForgetTypeArguments(after);
}

}  // namespace hotwick::analysis
