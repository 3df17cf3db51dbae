# Tests of what the agent and the host must agree on. Neither may include the other.
hotwick_test(contract SOURCES expression_test.cc
  LINKS hotwick_agent_probe hotwick_host_probe nlohmann_json::nlohmann_json)
