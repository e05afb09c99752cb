// What a property is about, and how it says that some or all of that goes unjudged.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "properties/on_server.hpp"

namespace walsim::properties {

// What a server must have for a property to have anything to judge.
struct Topic {
  bool (*can_be_on)(const model::ServerView& server);  // with some settings of its model
  bool (*is_on)(const model::ServerView& server);
  std::string_view absence;  // completes "... has nothing to judge where"
};

// The `attach` of a property: `watch` is called for every server. A model that cannot have the
// topic is refused. Where only the settings leave it out, the property is idle and says so, since
// a scenario's list of properties must outlast a change of its settings.
std::function<bool(sim::System&)> about(std::string_view property, Topic topic,
                                        std::function<void(model::ServerView&)> watch);

// A property with that `attach`.
sim::Property property_about(Topic topic, std::string_view name, std::string summary,
                             std::function<void(model::ServerView&)> watch);

// Adds the bound "`property` does not judge `what`".
void leave_unjudged(sim::System& system, std::string_view property, std::string_view what);

// The attached properties that have nothing to judge.
std::span<const std::string> idle_properties(const sim::System& system);

// For a Topic.
bool is_any_server(const model::ServerView& server);
bool writes_wal(const model::ServerView& server);
bool is_whole(const model::ServerView& server);
bool is_primary(const model::ServerView& server);
bool is_standby(const model::ServerView& server);
bool has_real_primary(const model::ServerView& server);
bool may_be_promoted(const model::ServerView& server);
bool waits_for_standby(const model::ServerView& server);  // at a commit
bool can_crash(const model::ServerView& server);
bool has_walsenders(const model::ServerView& server);
bool has_waiters(const model::ServerView& server);  // in WAIT FOR
bool has_readers(const model::ServerView& server);  // walsenders or local ones
bool reads_wal(const model::ServerView& server);    // those, or recovery

inline constexpr Topic kCrashes{is_whole, can_crash, "no server crashes"};
inline constexpr Topic kWalSenders{is_whole, has_walsenders, "there is no walsender"};
inline constexpr Topic kReaders{is_whole, has_readers, "there is no walsender or reader"};
inline constexpr Topic kReadsOfWal{is_whole, reads_wal, "no process reads WAL"};
inline constexpr Topic kWalFiles{writes_wal, writes_wal, "no WAL is written"};

}  // namespace walsim::properties
