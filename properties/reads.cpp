// Properties of what readers get.
#include <fmt/core.h>

#include <algorithm>

#include "properties/bench.hpp"
#include "properties/inserted_wal.hpp"
#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

constexpr std::string_view kWrittenBytes = "read-returns-written-bytes";

// A reader with no hold on WAL may meet a recycled page once the segment's name has gone.
bool is_retained(const Origin& reader, Lsn lsn) {
  return reader.process.has_slot || has_segment_file(reader.server, lsn);
}

void admit_overtaken_readers(ServerView& server, std::string_view property) {
  const bool removes_wal = server.has(BackendType::checkpointer) ||
                           (can_crash(server) && (is_primary(server) || may_be_promoted(server)));
  if (!removes_wal || !has_readers(server)) return;
  leave_unjudged(server.system, property,
                 "a reader without a slot whose WAL a checkpoint has removed");
}

void watch_pageaddr(ServerView& server) {
  admit_overtaken_readers(server, "no-unexpected-pageaddr");
  on<PageRejected>(server, [](const PageRejected& event) {
    // A recycled page is one of the ways in which recovery finds the end of WAL.
    if (event.process.type == BackendType::startup) return;
    if (event.flaw == PageFlaw::pageaddr && is_retained(event, event.page)) {
      sim::fail("no-unexpected-pageaddr", event.message);
    }
  });
}

void watch_refusals(ServerView& server) {
  admit_overtaken_readers(server, "retained-wal-is-readable");
  on<ErrorRaised>(server, [](const ErrorRaised& event) {
    const ServerView& reader = event.server;
    const Lsn lsn = event.error.lsn;
    if (event.error.cause != Cause::unreadable_wal || !is_retained(event, lsn)) return;
    // A segment counts as removed from just before its file is.
    const bool marked = reader.config.geometry.XLByteToSeg(lsn) <= reader.last_removed_segment();
    if (marked && !event.process.has_slot) return;
    sim::fail("retained-wal-is-readable", event.error.message);
  });
}

// What lies beyond the end of its timeline is the first part of a record that nobody will finish.
void check_message(const InsertedWal& log, const WalSent& sent) {
  const ProcessView& sender = sent.process;
  const WalImage& message = *sent.bytes;
  const Lsn fork = log.end_of_timeline(sent.tli);
  const Lsn last = fork.valid() ? std::min(fork, message.end()) : message.end();
  for (Lsn at = message.start(); at < last; at = at.page_end()) {
    Lsn end = std::min(last, at.page_end());
    if (is_standby(sent.server)) end = log.without_padding(at, end);
    if (end == at) continue;
    Page inserted;
    inserted.copy_from(log.page(at.page_start()), at.page_offset(), end - at.page_start());
    Page carried = message.page(at);
    if (end < std::min(message.end(), at.page_end())) {
      carried.copy_from({}, end.page_offset(), XLOG_BLCKSZ);
    }
    if (carried == inserted) continue;
    sim::fail(kWrittenBytes, fmt::format("{} sends wrong bytes as {} to {}: {} instead of {}",
                                         sender.name, to_string(at), to_string(end),
                                         to_string(message.page(at)), to_string(inserted)));
    return;
  }
}

void watch_bytes(ServerView& server) {
  if (is_standby(server)) {
    leave_unjudged(server.system, kWrittenBytes,
                   "what the standby replays, which is for standby-is-prefix-of-primary");
    leave_unjudged(server.system, kWrittenBytes,
                   "what a standby sends behind a switch, or beyond its timeline's end");
  }
  const InsertedWal& log = InsertedWal::of(server.system);
  on<RecordAccepted>(server, [&log](const RecordAccepted& event) {
    if (is_standby(event.server) && event.process.type == BackendType::startup) return;
    const XLogRecord* inserted = log.record_at(event.lsn);
    if (inserted != nullptr && *inserted == event.record) return;
    sim::fail(kWrittenBytes,
              fmt::format("{} accepts the {} at {}, where it was not inserted", event.process.name,
                          to_string(event.record), to_string(event.lsn)));
  });
  on<WalSent>(server, [&log](const WalSent& event) {
    if (event.bytes != nullptr) check_message(log, event);
  });
}

bool has_judged_reads(const ServerView& server) {
  return is_standby(server) ? has_readers(server) : reads_wal(server);
}

const sim::Register<sim::Property> read_properties{
    {"no-unexpected-pageaddr", "No reader gets that error for WAL that is still retained",
     [](sim::System& system) {
       return watch_bench_ring_pageaddr(system) ||
              about("no-unexpected-pageaddr", kReaders, watch_pageaddr)(system);
     }},
    {std::string(kWrittenBytes),
     "What a reader accepts or sends, after its own checks, is what was inserted at that LSN",
     [](sim::System& system) {
       return watch_bench_ring_bytes(system) ||
              about(kWrittenBytes, {is_whole, has_judged_reads, kReaders.absence},
                    watch_bytes)(system);
     }},
    property_about(kReaders, "retained-wal-is-readable",
                   "No reader gets any error for WAL that is still retained", watch_refusals),
};

}  // namespace
}  // namespace walsim::properties
