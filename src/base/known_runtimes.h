#pragma once

// The newest versions whose private structures hotwick knows. On a later one it uses only what is
// documented, exported by name, or checked against the live runtime; see docs/upgrades.md.

namespace hotwick::base {

inline constexpr int kNewestJdk = 25;
inline constexpr int kNewestDotnet = 10;

}  // namespace hotwick::base
