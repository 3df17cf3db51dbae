#pragma once

// Members of a crash's details, as JSON text. Each result is empty or begins with a comma.

#include <string>
#include <string_view>

#include "wire/crash_records.h"

namespace hotwick::recorder {

std::string TextMember(std::string_view name, std::string_view text);
// The signal's name, code and address, the registers, and the instruction.
std::string SignalMembers(const wire::CrashSignal& signal);

// One element of "libraries", without a comma.
std::string LibraryElement(const wire::CrashLibrary& library, std::string_view build_id,
                           std::string_view path);

// Whether it is a fault at the end of the stack.
bool IsStackOverflow(const wire::CrashSignal& signal);

}  // namespace hotwick::recorder
