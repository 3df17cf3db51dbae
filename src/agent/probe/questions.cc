#include "agent/probe/questions.h"

#include <algorithm>
#include <atomic>

#include "agent/probe/probes.h"
#include "base/futex.h"
#include "base/mutex.h"

namespace hotwick::agent::probes {
namespace {

struct Questions {
  base::Mutex turn;   // One is asked at a time.
  base::Mutex mutex;  // Guards the rest.
  QuestionLine line;
  uint32_t last_number = 0;
  std::atomic<uint32_t> awaited = 0;  // The number of the one that waits, or 0.
  std::span<char> buffer;
  size_t answer_size = 0;
  // It has let one wait in vain, so it may be stopped, and the program is not held for it again.
  bool recorder_is_silent = false;
  std::array<char, sizeof(wire::Question) + wire::kMaxQuestionBytes> packet{};
};
constinit Questions g_questions;

// Returns its number, or 0.
uint32_t Send(std::string_view question, std::span<char> buffer) {
  Questions& all = g_questions;
  const base::Mutex::Lock lock(all.mutex);
  if (all.line.send == nullptr || all.recorder_is_silent) return 0;
  const wire::Question head{.number = all.last_number = all.last_number % INT32_MAX + 1};
  char* end = std::ranges::copy(wire::BytesOf(head), all.packet.data()).out;
  end = std::ranges::copy(question, end).out;
  all.buffer = buffer;
  all.answer_size = 0;
  all.awaited.store(head.number);
  all.line.send(all.line.context, {all.packet.data(), end});
  return head.number;
}

}  // namespace

void OpenQuestions(QuestionLine line) {
  const base::Mutex::Lock lock(g_questions.mutex);
  g_questions.line = line;
  g_questions.recorder_is_silent = false;
}

void CloseQuestions() {
  const base::Mutex::Lock lock(g_questions.mutex);
  g_questions.line = {};
  g_questions.awaited.store(0);
  base::FutexWakeAll(g_questions.awaited);
}

std::string_view AskRecorder(std::string_view question, std::span<char> buffer) {
  Questions& all = g_questions;
  if (question.size() > wire::kMaxQuestionBytes) return {};
  const base::Mutex::Lock turn(all.turn);
  const uint32_t number = Send(question, buffer);
  if (number == 0) return {};
  const uint64_t end = base::MonotonicNs() + 2 * base::kNsPerSecond;
  for (uint64_t now = 0; all.awaited.load() == number && (now = base::MonotonicNs()) < end;) {
    base::FutexWait(all.awaited, number, end - now);
  }
  const base::Mutex::Lock lock(all.mutex);
  all.recorder_is_silent = all.awaited.exchange(0) == number;
  return {buffer.data(), all.answer_size};
}

void TakeAnswer(std::string_view packet) {
  Questions& all = g_questions;
  const auto head = wire::Parse<wire::Answer>(packet);
  if (!head) return;
  const std::string_view answer = base::Tail(packet, sizeof(*head));
  const base::Mutex::Lock lock(all.mutex);
  all.recorder_is_silent = false;
  if (head->number == 0 || head->number != all.awaited.load()) return;
  if (answer.size() <= all.buffer.size()) {
    std::ranges::copy(answer, all.buffer.data());
    all.answer_size = answer.size();
  }
  all.awaited.store(0);
  base::FutexWakeAll(all.awaited);
}

}  // namespace hotwick::agent::probes
