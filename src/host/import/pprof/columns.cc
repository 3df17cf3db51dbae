#include "host/import/pprof/columns.h"

#include <algorithm>
#include <array>

#include "host/recording/imported.h"

namespace hotwick::imports::pprof {
namespace {

enum class Measure : uint8_t { kCount, kTime, kSize };

struct Unit {
  std::string_view name;
  Measure measure;
  uint64_t scale;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"nanoseconds", Measure::kTime, 1},
    {"ns", Measure::kTime, 1},
    {"microseconds", Measure::kTime, 1'000},
    {"us", Measure::kTime, 1'000},
    {"milliseconds", Measure::kTime, 1'000'000},
    {"ms", Measure::kTime, 1'000'000},
    {"seconds", Measure::kTime, 1'000'000'000},
    {"bytes", Measure::kSize, 1},
    {"kilobytes", Measure::kSize, 1024},
});

struct Meaning {
  std::string_view name;
  Measure measure;
  Column Columns::*column;
};

// Go's names, and those that other writers have for the same.
constexpr auto kMeanings = std::to_array<Meaning>({
    {"samples", Measure::kCount, &Columns::samples},
    {"sample", Measure::kCount, &Columns::samples},
    {"cpu", Measure::kTime, &Columns::cpu_ns},
    {"cpu-time", Measure::kTime, &Columns::cpu_ns},
    {"wall", Measure::kTime, &Columns::wall_ns},
    {"wall-time", Measure::kTime, &Columns::wall_ns},
    {"alloc_objects", Measure::kCount, &Columns::allocated_objects},
    {"alloc_space", Measure::kSize, &Columns::allocated_bytes},
    {"inuse_objects", Measure::kCount, &Columns::live_objects},
    {"inuse_space", Measure::kSize, &Columns::live_bytes},
    {"contentions", Measure::kCount, &Columns::waits},
    {"delay", Measure::kTime, &Columns::waited_ns},
    {"exceptions", Measure::kCount, &Columns::exceptions},
});

Unit UnitNamed(std::string_view name) {
  const auto* found = std::ranges::find(kUnits, name, &Unit::name);
  return found != kUnits.end() ? *found : Unit{name, Measure::kCount, 1};
}

uint64_t Scale(uint64_t value, uint64_t scale) {
  return value > UINT64_MAX / scale ? UINT64_MAX : value * scale;
}

std::string Spell(const Profile& profile, const ValueType& type) {
  constexpr size_t kLongest = 40;
  return fmt::format("{}/{}", profile.Text(type.name).substr(0, kLongest),
                     profile.Text(type.unit).substr(0, kLongest));
}

// As pprof does: the one that is named, or else the last.
void ChooseDefault(const Profile& profile, Columns& columns) {
  const auto is_default = [&](const ValueType& type) {
    return profile.default_type != 0 &&
           profile.Text(type.name) == profile.Text(profile.default_type);
  };
  const size_t named = std::ranges::find_if(profile.types, is_default) - profile.types.begin();
  columns.other.index = std::min(named, profile.types.size() - 1);
  const ValueType& type = profile.types[columns.other.index];
  if (profile.Text(type.name).empty()) {
    // The first type is a count, by custom.
    columns.other.index = 0;
    columns.notes.emplace_back("What its values measure is lost, so the first shows as samples.");
  } else if (columns.other.index != columns.samples.index) {
    columns.notes.push_back(fmt::format("{}{}.", recording::kNotSamplesNote, Spell(profile, type)));
  }
}

}  // namespace

uint64_t Column::In(const Sample& sample) const {
  return index < sample.values.size() ? Scale(sample.values[index], scale) : 0;
}

Columns ChooseColumns(const Profile& profile) {
  Columns columns;
  std::vector<size_t> unknown;
  for (size_t index = 0; index < profile.types.size(); ++index) {
    const Unit unit = UnitNamed(profile.Text(profile.types[index].unit));
    const auto* meaning = std::ranges::find_if(kMeanings, [&](const Meaning& one) {
      return one.name == profile.Text(profile.types[index].name) && one.measure == unit.measure;
    });
    if (meaning != kMeanings.end() && !(columns.*meaning->column)) {
      columns.*meaning->column = {index, unit.scale};
    } else {
      unknown.push_back(index);
    }
  }
  const Unit unit = UnitNamed(profile.Text(profile.period_type.unit));
  if (unit.measure == Measure::kTime) columns.period_ns = Scale(profile.period, unit.scale);
  if (unit.measure == Measure::kSize) columns.period_bytes = Scale(profile.period, unit.scale);

  if (!profile.types.empty() && !columns.cpu_ns && !columns.wall_ns && !columns.allocated_bytes &&
      !columns.live_bytes && !columns.waited_ns && !columns.exceptions) {
    ChooseDefault(profile, columns);
  }
  std::string left_out;
  for (const size_t index : unknown) {
    if (index == columns.other.index || profile.Text(profile.types[index].name).empty()) continue;
    left_out += (left_out.empty() ? "" : ", ") + Spell(profile, profile.types[index]);
  }
  if (!left_out.empty())
    columns.notes.push_back("These sample types are left out: " + left_out + ".");
  return columns;
}

}  // namespace hotwick::imports::pprof
