#include "host/recorder/crashes/crash_details.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>

#include "arch/host/recorder/machine.h"
#include "arch/unwind/machine.h"
#include "host/os/text.h"
#include "host/recorder/crashes/exit_status.h"
#include "host/symbols/disassembler.h"

namespace hotwick::recorder {
namespace {

static_assert(kRegisterNames.size() == wire::kCrashRegisterCount);
constexpr auto kSp = static_cast<size_t>(unwind::kStackPointer);
constexpr auto kPc = static_cast<size_t>(unwind::kProgramCounter);

struct Code {
  int signal;  // 0 for any.
  int code;
  std::string_view name;
};

constexpr auto kCodes = std::to_array<Code>({
    {0, SI_USER, "SI_USER"},
    {0, SI_KERNEL, "SI_KERNEL"},
    {0, SI_QUEUE, "SI_QUEUE"},
    {0, SI_TKILL, "SI_TKILL"},
    {SIGSEGV, SEGV_MAPERR, "SEGV_MAPERR"},
    {SIGSEGV, SEGV_ACCERR, "SEGV_ACCERR"},
    {SIGSEGV, SEGV_PKUERR, "SEGV_PKUERR"},
    {SIGBUS, BUS_ADRALN, "BUS_ADRALN"},
    {SIGBUS, BUS_ADRERR, "BUS_ADRERR"},
    {SIGBUS, BUS_OBJERR, "BUS_OBJERR"},
    {SIGBUS, BUS_MCEERR_AR, "BUS_MCEERR_AR"},
    {SIGILL, ILL_ILLOPC, "ILL_ILLOPC"},
    {SIGILL, ILL_ILLOPN, "ILL_ILLOPN"},
    {SIGILL, ILL_PRVOPC, "ILL_PRVOPC"},
    {SIGFPE, FPE_INTDIV, "FPE_INTDIV"},
    {SIGFPE, FPE_INTOVF, "FPE_INTOVF"},
    {SIGFPE, FPE_FLTDIV, "FPE_FLTDIV"},
    {SIGFPE, FPE_FLTOVF, "FPE_FLTOVF"},
    {SIGFPE, FPE_FLTUND, "FPE_FLTUND"},
    {SIGFPE, FPE_FLTRES, "FPE_FLTRES"},
    {SIGFPE, FPE_FLTINV, "FPE_FLTINV"},
});

std::string CodeName(const wire::CrashSignal& signal) {
  const auto* known = std::ranges::find_if(kCodes, [&](const Code& code) {
    return code.code == signal.code && (code.signal == 0 || code.signal == signal.number);
  });
  return known != kCodes.end() ? std::string(known->name) : std::to_string(signal.code);
}

std::string Hex(std::span<const uint8_t> bytes, std::string_view separator) {
  return fmt::format("{:02x}", fmt::join(bytes, separator));
}

// The kernel gives no address for a fault of protection, such as at one that is not canonical.
bool HasAddress(const wire::CrashSignal& signal) {
  return signal.code > 0 && signal.code != SI_KERNEL;
}

std::string InstructionMember(const wire::CrashSignal& signal) {
  auto bytes = std::span(signal.instruction)
                   .first(std::min<size_t>(signal.instruction_size, signal.instruction.size()));
  // A signal that was sent has nothing to do with the instruction that comes next.
  if (bytes.empty() || signal.code <= 0) return {};
  const auto instruction = symbols::Disassemble(bytes, signal.registers[kPc]);
  return fmt::format(R"(,"instruction":{{"bytes":"{}"{}}})",
                     Hex(bytes.first(instruction ? instruction->size : bytes.size()), " "),
                     TextMember("text", instruction ? instruction->text : ""));
}

}  // namespace

std::string TextMember(std::string_view name, std::string_view text) {
  return text.empty() ? "" : fmt::format(R"(,"{}":{})", name, os::JsonString(text));
}

std::string SignalMembers(const wire::CrashSignal& signal) {
  std::string json =
      TextMember("signal_name", SignalName(signal.number)) + TextMember("code", CodeName(signal));
  if (HasAddress(signal)) json += fmt::format(R"(,"address":"{:#x}")", signal.address);
  if (signal.code <= 0 && signal.sent_by_itself == 0 && signal.sender != 0) {
    json += fmt::format(R"(,"sender_pid":{})", signal.sender);
  }
  json += fmt::format(R"(,"pc":"{:#x}","registers":{{)", signal.registers[kPc]);
  for (size_t index = 0; index < kRegisterNames.size(); ++index) {
    json += fmt::format(R"("{}":"{:#x}",)", kRegisterNames[index], signal.registers[index]);
  }
  return json + fmt::format(R"("{}":"{:#x}"}})", kFlagsName, signal.flags) +
         InstructionMember(signal);
}

std::string LibraryElement(const wire::CrashLibrary& library, std::string_view build_id,
                           std::string_view path) {
  const std::span id(reinterpret_cast<const uint8_t*>(build_id.data()), build_id.size());
  return fmt::format(R"({{"path":{}{},"start":"{:#x}","end":"{:#x}"}})", os::JsonString(path),
                     TextMember("build_id", Hex(id, "")), library.start, library.end);
}

bool IsStackOverflow(const wire::CrashSignal& signal) {
  constexpr uint64_t kPageBytes = 4096;
  return signal.number == SIGSEGV && HasAddress(signal) &&
         signal.address - (signal.registers[kSp] - kPageBytes) < 2 * kPageBytes;
}

}  // namespace hotwick::recorder
