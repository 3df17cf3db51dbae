#include "host/export/diff_page.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "host/os/text.h"

namespace hotwick::exports {
namespace {

using analysis::Shift;
using recording::kNoStack;

constexpr double kNarrowest = 0.001;
constexpr uint32_t kDeepest = 256;
constexpr uint32_t kRowPixels = 19;

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>hotwick diff</title>
<style>
:root { color-scheme: light dark; --plain: #e4e4e7; --rose: #f0594b; --fell: #4f97f0 }
@media (prefers-color-scheme: dark) { :root { --plain: #34343a; --rose: #c2372b; --fell: #2563c4 } }
body { margin: 24px; font: 14px/1.4 system-ui, sans-serif }
h1 { font-size: 20px } h2 { font-size: 16px; margin: 28px 0 4px }
pre { overflow-x: auto }
.graph { position: relative }
.graph div { position: absolute; height: 18px; box-sizing: border-box; overflow: hidden;
  border-right: 1px solid Canvas; font: 12px/18px monospace; text-indent: 3px; white-space: nowrap;
  text-overflow: ellipsis; background: var(--plain) }
.graph div:hover { outline: 1px solid CanvasText; z-index: 1 }
.graph .rose { background: color-mix(in srgb, var(--rose) var(--much), var(--plain)) }
.graph .fell { background: color-mix(in srgb, var(--fell) var(--much), var(--plain)) }
</style>
<h1>What changed</h1>
)";

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = letter == '<' || letter == '>' || letter == '&' || letter == '"';
    escaped += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

// The share of a frame's own width by which it changed decides how strong its colour is.
std::string Box(std::string_view name, const Shift& shift, double left, double width,
                uint32_t depth) {
  const std::string text = Escape(os::TerminalSafe(name));
  const double much = std::abs(shift.change()) / std::max(shift.before, shift.after);
  return fmt::format(
      R"html(<div class="{}" style="left:{:.3f}%;width:{:.3f}%;top:{}px;--much:{:.0f}%" )html"
      R"html(title="{}&#10;{:.1f}% → {:.1f}% ({:+.1f} points{})">{}</div>)html"
      "\n",
      !shift.real()        ? "same"
      : shift.change() > 0 ? "rose"
                           : "fell",
      100 * left, 100 * width, depth * kRowPixels, 40 + 60 * much, text, 100 * shift.before,
      100 * shift.after, 100 * shift.change(), shift.real() ? "" : ", within the noise", text);
}

void WriteGraph(const analysis::Diff& diff, double Shift::*side, Output& output) {
  struct Place {
    uint32_t depth = 0;  // Of its children.
    double next = 0;     // Where the next of them begins.
  };
  std::vector<Place> places(diff.paths.size());
  Place root;
  uint32_t rows = 0;
  std::string boxes;
  for (size_t index = 0; index < places.size(); ++index) {
    const analysis::PathShift& path = diff.paths[index];
    Place& parent = path.parent == kNoStack ? root : places[path.parent];
    const double width = path.total.*side;
    places[index] = {parent.depth + 1, parent.next};
    if (width < kNarrowest || parent.depth >= kDeepest) continue;
    boxes += Box(diff.methods[path.method].name, path.total, parent.next, width, parent.depth);
    parent.next += width;
    rows = std::max(rows, parent.depth + 1);
  }
  output.Append(fmt::format("<div class=\"graph\" style=\"height:{}px\">\n", rows * kRowPixels));
  output.Append(boxes + "</div>\n");
}

}  // namespace

void WriteDiffPage(const analysis::Diff& diff, std::string_view table, Output& output) {
  output.Append(kHead);
  output.Append("<pre>" + Escape(table) + "</pre>\n");
  output.Append(
      fmt::format("<h2>After</h2>\n<p>Callers are on top. Red has gained and blue has lost share; "
                  "grey is within "
                  "the noise. Frames under {}% or more than {} deep are left out.</p>\n",
                  100 * kNarrowest, kDeepest));
  WriteGraph(diff, &Shift::after, output);
  output.Append("<h2>Before</h2>\n<p>The same colours at the old widths, with what is gone.</p>\n");
  WriteGraph(diff, &Shift::before, output);
}

}  // namespace hotwick::exports
