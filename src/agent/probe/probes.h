#pragma once

// What a runtime's prober calls while it sets and removes probes. Any thread may call these, in a
// callback too: they take only a lock of their own, and never call the runtime. What the probes
// themselves call is in calls.h.
//
// A prober is an EventWatcher. Its Start turns on its hooks, while a launch is held. Its first Poll
// probes all that is loaded, and then calls Armed. Its Finish removes every probe.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "wire/probe_plan.h"

namespace hotwick::agent::probes {

// 15 bits that differ from session to session, and then an index of 16. A call that is still in
// flight with an earlier session's id is ignored.
enum class SiteId : uint32_t { kNone = 0 };

constexpr uint16_t IndexOf(SiteId site) { return static_cast<uint16_t>(site); }

// It stays as it is from before a prober is made until the next session's.
const wire::ProbePlan& Plan();
// False once the probe has ended or turned itself off. Nothing new is probed after that.
bool Live();

// Names are frame names. These two ignore type arguments, in the name and in the patterns.
// A quick test of a class, before its members are listed.
bool MayMatchType(std::string_view type);
// Of "TYPE.METHOD", or for watch "TYPE.FIELD".
bool Matches(std::string_view name);
// Whether this very instantiation is wanted: "Box<string>.Work" leaves out "Box<System.Uri>.Work".
bool MatchesInstantiation(std::string_view name);
// For log. `path` is a PDB's document, or on HotSpot the package's folders and the source file. It
// matches if either ends with the other, at a folder's boundary.
bool MatchesFile(std::string_view path);

// Equal names get one site, so overloads and the classes of several loaders share a summary. It is
// kNone when there are too many, which the user is told of. For log, `name` is the line's method,
// and for watch "TYPE.FIELD". An instantiation names the site of its open method, whose own summary
// is then left out if it has no calls.
SiteId AddSite(std::string_view name, std::string_view source_file = {},
               SiteId instance_of = SiteId::kNone);

// `name` matches but is not probed, or turned out not to be. `why` continues "cannot probe NAME: ",
// as in "it is native, so it has no code to rewrite". Repeats are ignored, here and below.
void Refuse(std::string_view name, std::string_view why);
// A whole sentence on what the probe cannot see, or on what it has done.
void Note(std::string_view sentence);
// Nothing matches yet, but what the patterns name is known to exist: the probe is to wait for it.
void ExpectLater();
// All that is loaded has been probed. With no site by now the recorder gives up, unless the plan
// says to wait or ExpectLater was called.
void Armed();

// True while some pattern has matched nothing. The prober then offers names, for the user to be
// shown the nearest: before Armed, and again in Finish if the plan says to wait.
bool WantsNearNames();
// Whether this class's members are worth offering.
bool IsNearType(std::string_view type);
// "TYPE.METHOD"; for watch "TYPE.FIELD"; and for log a path as for MatchesFile.
void OfferName(std::string_view name);

// The first variable of the plan's expressions that is not built in and that `knows` does not know;
// or nothing. `knows` is to answer for the arguments' names, the locals, and the instance and
// static fields of the method's class; FieldIsCalled tells the spellings of a field.
std::string_view FindUnknownVariable(size_t argument_count,
                                     bool (*knows)(void* context, std::string_view name),
                                     void* context);
// Whether any expression has this variable, so that only those locals need to be passed.
bool UsesVariable(std::string_view name);
// "total" also finds "_total", and "Total" finds "<Total>k__BackingField" and "_total".
bool FieldIsCalled(std::string_view field, std::string_view name);

// Waits for the recorder's answer for two seconds at most, and returns it, in `buffer`; empty if
// none came. Not in a prober's Start. The caps are wire::kMaxQuestionBytes and kMaxAnswerBytes.
std::string_view AskRecorder(std::string_view question, std::span<char> buffer);

}  // namespace hotwick::agent::probes
