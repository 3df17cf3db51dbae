#pragma once

// How the core begins and ends a probe. There is one at a time.

#include <string_view>

#include "agent/signal/known_stacks.h"
#include "wire/probe_plan.h"

namespace hotwick::agent::probes {

// How a question reaches the recorder. It must not block.
struct QuestionLine {
  void (*send)(const void* context, std::string_view packet) = nullptr;
  const void* context = nullptr;
};

// Returns why it cannot, or nothing. `line` is used until Stop.
std::string_view Begin(const wire::ProbePlan& plan, QuestionLine line);
// After Begin: what hits look their stacks up in.
KnownStacks& Stacks();
// Nothing more is counted. It neither blocks nor locks.
void TurnOff();
// Turns it off, and ends its delays and questions.
void Stop();
// After Stop: false if a thread still has a SiteUse, after a wait of some seconds.
bool AwaitUsers();
// Gives the memory back.
void End();

// For each packet from the recorder.
void TakeAnswer(std::string_view packet);

}  // namespace hotwick::agent::probes
