#pragma once

#include "agent/probe/session.h"

namespace hotwick::agent::probes {

void OpenQuestions(QuestionLine line);
// A question that waits gets no answer.
void CloseQuestions();

}  // namespace hotwick::agent::probes
