#include "agent/hotspot/probes/probe_state.h"

#include <unistd.h>

namespace hotwick::hotspot {
namespace {

constinit std::atomic<ProbeState*> g_state = nullptr;
constinit std::atomic<uint32_t> g_state_users = 0;

}  // namespace

void ProbeState::Publish() { g_state.store(this); }

bool ProbeState::Withdraw() {
  constexpr int kWaitMs = 300;
  ProbeState* published = this;
  g_state.compare_exchange_strong(published, nullptr);
  for (int waited = 0; waited < kWaitMs; ++waited) {
    if (g_state_users.load() == 0) return true;
    usleep(1000);
  }
  return false;
}

void ProbeState::Release(JNIEnv* jni) {
  shapes.Release(jni);
  values.Release(jni);
  exceptions.Release(jni);
}

StateUse::StateUse() {
  ++g_state_users;
  state_ = g_state.load();
}

StateUse::~StateUse() { --g_state_users; }

}  // namespace hotwick::hotspot
