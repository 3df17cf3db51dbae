#include "host/analysis/places.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <string_view>
#include <tuple>
#include <vector>

#include "host/analysis/lines.h"

namespace hotwick::analysis {
namespace {

using recording::Frame;

// A caller that is further away, such as a framework's main, says little about the allocation.
constexpr size_t kFurthestCaller = 32;

constexpr auto kCores = std::to_array<std::string_view>(
    {"java.", "kotlin.", "scala.", "clojure.lang.", "System.", "Internal.", "Interop."});
constexpr auto kPlatforms = std::to_array<std::string_view>(
    {"javax.", "jdk.", "sun.", "com.sun.", "kotlinx.", "Microsoft.", "Roslyn."});
constexpr auto kLibraries = std::to_array<std::string_view>(
    {"com.fasterxml.", "com.github.benmanes.", "com.google.common.", "com.google.gson.",
     "com.google.protobuf.", "io.netty.", "it.unimi.dsi.", "org.apache.commons.",
     "org.eclipse.collections.", "org.hibernate.", "org.springframework.", "Google.Protobuf.",
     "Newtonsoft."});
// What a program waits through, and what calls it.
constexpr auto kClientsAndServers = std::to_array<std::string_view>({"akka.",
                                                                     "ch.qos.",
                                                                     "com.amazonaws.",
                                                                     "com.datastax.",
                                                                     "com.microsoft.sqlserver.",
                                                                     "com.mongodb.",
                                                                     "com.mysql.",
                                                                     "com.rabbitmq.",
                                                                     "com.zaxxer.",
                                                                     "feign.",
                                                                     "io.grpc.",
                                                                     "io.lettuce.",
                                                                     "io.micrometer.",
                                                                     "io.opentelemetry.",
                                                                     "io.quarkus.",
                                                                     "io.reactivex.",
                                                                     "io.undertow.",
                                                                     "io.vertx.",
                                                                     "jakarta.",
                                                                     "okhttp3.",
                                                                     "okio.",
                                                                     "oracle.",
                                                                     "org.apache.",
                                                                     "org.eclipse.jetty.",
                                                                     "org.glassfish.",
                                                                     "org.h2.",
                                                                     "org.jboss.",
                                                                     "org.jooq.",
                                                                     "org.mariadb.",
                                                                     "org.postgresql.",
                                                                     "org.slf4j.",
                                                                     "org.sqlite.",
                                                                     "org.xnio.",
                                                                     "reactor.",
                                                                     "redis.clients.",
                                                                     "retrofit2.",
                                                                     "software.amazon.",
                                                                     "Amazon.",
                                                                     "Azure.",
                                                                     "Confluent.",
                                                                     "Dapper.",
                                                                     "Grpc.",
                                                                     "ILStubClass.",
                                                                     "MongoDB.",
                                                                     "MySqlConnector.",
                                                                     "NLog.",
                                                                     "Npgsql.",
                                                                     "Oracle.",
                                                                     "Polly.",
                                                                     "RabbitMQ.",
                                                                     "Serilog.",
                                                                     "StackExchange."});

// What every wait ends in.
constexpr auto kWaitPrimitives = std::to_array<std::string_view>(
    {"java.lang.Object.wait", "java.lang.Thread.sleep", "java.util.concurrent.locks.",
     "jdk.internal.misc.", "sun.misc.Unsafe.", "System.Threading.Lock.",
     "System.Threading.Monitor.", "System.Threading.WaitHandle."});

// Clients and servers pass for the program here, since what they allocate is their own doing.
Author AllocatorOf(const Frame* frame) {
  if (StartsWithAny(frame->name, kCores)) return Author::kCore;
  if (StartsWithAny(frame->name, kPlatforms)) return Author::kPlatform;
  return StartsWithAny(frame->name, kLibraries) ? Author::kLibrary : Author::kProgram;
}

// What links a lambda or a concatenation is in nobody's source.
bool IsWritten(const Frame& frame) {
  return frame.kind == recording::FrameKind::kManaged && !frame.unnamed &&
         !frame.name.starts_with("java.lang.invoke.") &&
         frame.name.find("$$Lambda") == std::string::npos;
}

bool IsConstructor(const Frame* frame) {
  const std::string_view name = NameWithoutLine(frame->name);
  return name.ends_with(".<init>") || name.ends_with("..ctor");
}

// The innermost first.
std::vector<const Frame*> ListCalls(const recording::Recording& recording, uint32_t stack,
                                    size_t limit) {
  std::vector<const Frame*> calls;
  for (; stack != recording::kNoStack && calls.size() < limit;
       stack = recording.stacks[stack].parent) {
    const Frame& frame = recording.frames[recording.stacks[stack].frame];
    if (IsWritten(frame)) calls.push_back(&frame);
  }
  return calls;
}

}  // namespace

bool StartsWithAny(std::string_view name, std::span<const std::string_view> starts) {
  // Each frame meets a hundred of these, and one byte rules out nearly all.
  return std::ranges::any_of(starts, [&](std::string_view start) {
    const size_t middle = start.size() / 2;
    return name.size() >= start.size() && name[middle] == start[middle] && name.starts_with(start);
  });
}

Author AuthorOf(const Frame& frame) {
  if (!IsWritten(frame)) return Author::kNobody;
  if (StartsWithAny(frame.name, kWaitPrimitives)) return Author::kWaitPrimitive;
  return StartsWithAny(frame.name, kClientsAndServers) ? Author::kLibrary : AllocatorOf(&frame);
}

Place FindCaller(const recording::Recording& recording, uint32_t stack) {
  constexpr size_t kFurthestWaiter = 96;
  const std::vector<const Frame*> calls = ListCalls(recording, stack, kFurthestWaiter);
  if (calls.empty()) return {};
  auto own = calls.begin();
  Author nearest = AuthorOf(**own);
  for (auto call = own + 1; call != calls.end() && nearest != Author::kProgram; ++call) {
    const Author author = AuthorOf(**call);
    if (author >= nearest) continue;
    own = call;
    nearest = author;
  }
  return {*own, own == calls.begin() ? nullptr : own[-1]};
}

Place FindPlace(const recording::Recording& recording, uint32_t stack) {
  const std::vector<const Frame*> calls = ListCalls(recording, stack, kFurthestCaller);
  if (calls.empty()) return {};
  const auto own = std::ranges::min_element(calls, {}, AllocatorOf);
  // A constructor stays the place where a framework calls it.
  auto place = own;
  while (IsConstructor(*place) && place + 1 != calls.end() &&
         AllocatorOf(place[1]) == AllocatorOf(*own)) {
    ++place;
  }
  return {*place, own == calls.begin() ? nullptr : own[-1]};
}

SiteIndex::SiteIndex(const recording::Recording& recording) : recording_(recording) {
  using Method =
      std::tuple<uint32_t, std::string_view, std::string_view>;  // With process and type.
  std::map<Method, std::map<uint32_t, uint32_t>> sites_by_line;
  for (const recording::Allocation& allocation : recording.allocations) {
    const std::string& type = recording.frames[recording.stacks[allocation.stack].frame].name;
    if (type == recording::kDroppedFrame || sites_.contains(KeyOf(allocation))) continue;
    const Frame* place = FindPlace(recording, allocation.stack).frame;
    auto& lines = sites_by_line[{recording.threads[allocation.thread].process, type,
                                 place != nullptr ? NameWithoutLine(place->name) : ""}];
    const auto [entry, added] = lines.try_emplace(place != nullptr ? place->line : 0, size());
    if (added) places_.push_back(place);
    sites_.emplace(KeyOf(allocation), entry->second);
  }
  std::vector<uint32_t> joined(size());
  std::iota(joined.begin(), joined.end(), 0);
  for (const auto& [method, lines] : sites_by_line) {
    if (lines.size() == 2 && lines.contains(0)) joined[lines.at(0)] = lines.rbegin()->second;
  }
  for (auto& [key, site] : sites_) site = joined[site];
}

std::optional<uint32_t> SiteIndex::SiteOf(const recording::Allocation& allocation) const {
  const auto found = sites_.find(KeyOf(allocation));
  return found == sites_.end() ? std::nullopt : std::optional(found->second);
}

uint64_t SiteIndex::KeyOf(const recording::Allocation& allocation) const {
  return uint64_t{recording_.threads[allocation.thread].process} << 32 | allocation.stack;
}

}  // namespace hotwick::analysis
