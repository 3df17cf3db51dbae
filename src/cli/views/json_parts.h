#pragma once

// What the JSON of all events shares.

#include <cstddef>
#include <cstdint>
#include <string>

#include "host/analysis/losses.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

template <typename Values, typename Spell>
std::string Join(const Values& values, const Spell& spell, size_t limit = SIZE_MAX) {
  std::string text;
  for (const auto& value : values) {
    if (limit-- == 0) break;
    text.append(text.empty() ? "" : ",").append(spell(value));
  }
  return text;
}

// These give objects.
std::string SpellLosses(const analysis::Losses& losses);
std::string SpellProcess(const recording::Process& process, uint64_t samples);
std::string SpellLabelSet(const recording::LabelSet& labels);
// As in Site; "null" without a place.
std::string SpellPlace(const recording::Frame* place, const recording::Frame* via);

// The members "integrity", "host", "start_ns" and "duration_ns".
std::string SpellOrigin(const recording::Recording& recording);

}  // namespace hotwick::cli
