#pragma once

// The bits of a method's header, and of the sections after its code.

#include <cstdint>

namespace hotwick::rewrite::il {

inline constexpr uint32_t kFormatMask = 0x03;
inline constexpr uint32_t kTinyFormat = 0x02;
inline constexpr uint32_t kFatFormat = 0x03;
inline constexpr uint32_t kHasSections = 0x08;
inline constexpr uint32_t kZeroesLocals = 0x10;
inline constexpr uint32_t kHeaderWordsShift = 12;
inline constexpr uint32_t kFatHeaderWords = 3;

inline constexpr uint32_t kSectionKindMask = 0x3f;
inline constexpr uint32_t kClauseSection = 0x01;
inline constexpr uint32_t kFatSection = 0x40;
inline constexpr uint32_t kMoreSections = 0x80;
inline constexpr uint32_t kSectionHeaderBytes = 4;
inline constexpr uint32_t kSmallClauseBytes = 12;
inline constexpr uint32_t kFatClauseBytes = 24;

}  // namespace hotwick::rewrite::il
