#include "host/recorder/crashes/last_words.h"

#include <algorithm>
#include <vector>

#include "wire/dotnet_names.h"

namespace hotwick::recorder {
namespace {

using Kind = LastWords::Kind;

std::string_view Trimmed(std::string_view text, std::string_view leading = " \n") {
  text.remove_prefix(std::min(text.find_first_not_of(leading), text.size()));
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

bool Skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(std::min(text.find_first_not_of(".: ", prefix.size()), text.size()));
  return true;
}

std::string FirstLine(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

// A message of .NET's may have several lines, and is followed by a trace or an inner exception.
std::string_view BeforeTrace(std::string_view text) {
  for (const std::string_view end : {"\n   at ", "\n ---> "}) text = text.substr(0, text.find(end));
  return Trimmed(text);
}

// "TYPE: MESSAGE", where some types put their HRESULT in brackets before the colon.
LastWords OfException(std::string_view text) {
  text = BeforeTrace(text);
  const size_t colon = text.find(": ");
  wire::dotnet::Name type;
  wire::dotnet::AppendSourceType(text.substr(0, std::min(colon, text.find_first_of(" \n"))), type);
  return {Kind::kException, type.empty() ? "unhandled exception" : std::string(type.view()),
          colon == std::string_view::npos ? "" : std::string(text.substr(colon + 2))};
}

// The lines of HotSpot's banner that have text, without their "#".
std::vector<std::string_view> BannerLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with('#') && !Trimmed(line, "# ").empty()) lines.push_back(Trimmed(line, "# "));
  }
  return lines;
}

LastWords OfBanner(std::string_view text) {
  const std::vector<std::string_view> lines = BannerLines(text);
  LastWords words;
  for (size_t index = 0; index + 1 < lines.size(); ++index) {
    const std::string_view line = lines[index];
    const std::string_view next = lines[index + 1];
    if (line.starts_with("An error report file with more information")) {
      words.error_file = next;
    } else if (line.starts_with("There is insufficient memory")) {
      words = {Kind::kFailFast, "out of native memory", std::string(next)};
    } else if (line.starts_with("Internal Error")) {
      words = {Kind::kFailFast, "JVM error", std::string(line.substr(0, line.find(", pid=")))};
      if (!next.starts_with("JRE version")) words.message.append(": ").append(next);
    } else if (line.starts_with("A fatal error has been detected") && next.starts_with("SIG")) {
      words = {Kind::kFault, std::string(next.substr(0, next.find(' ')))};
    }
  }
  return words;
}

}  // namespace

LastWords ReadLastWords(std::string_view printed) {
  std::string_view text = printed;
  if (Skip(text, "Unhandled exception")) return OfException(text);
  if (Skip(text, "Out of memory")) return {Kind::kException, "System.OutOfMemoryException"};
  if (Skip(text, "Stack overflow")) return {Kind::kStackOverflow, "stack overflow"};
  if (Skip(text, "Process terminated")) {
    return {Kind::kFailFast, "FailFast", std::string(BeforeTrace(text))};
  }
  if (Skip(text, "Fatal error")) return {Kind::kFault, "", std::string(BeforeTrace(text))};
  if (Skip(text, "FATAL ERROR in native method")) {
    return {Kind::kFailFast, "FatalError", FirstLine(text)};
  }
  if (Skip(text, "Terminating due to")) {
    return {Kind::kFailFast, "ExitOnOutOfMemoryError", FirstLine(text)};
  }
  LastWords banner = OfBanner(printed);
  if (Skip(text, "Aborting due to")) {
    return {Kind::kFailFast, "CrashOnOutOfMemoryError", FirstLine(text), banner.error_file};
  }
  return banner;
}

}  // namespace hotwick::recorder
