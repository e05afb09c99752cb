#include "real/judges/received_wal.hpp"

#include <fmt/core.h>

#include "real/judges/written_wal.hpp"
#include "sim/native/call.hpp"

namespace walsim::real {
namespace {

using model::Lsn;
using model::Size;

// As far as both go.
std::optional<Size> first_difference(std::string_view first, std::string_view second) {
  const Size common = std::min(first.size(), second.size());
  if (first.substr(0, common) == second.substr(0, common)) return std::nullopt;
  return static_cast<Size>(std::ranges::mismatch(first, second).in1 - first.begin());
}

}  // namespace

Lsn ReceivedWal::start_of(const model::WalFileName& file) const {
  return run_.setup.geometry.segment_start(run_.setup.geometry.XLogFromFileName(file));
}

const Node& ReceivedWal::author_of(model::TimeLine tli) const {
  const auto found = authors_.find(tli);
  return found != authors_.end() ? *found->second : *run_.primary;
}

ReceivedWal::Stream ReceivedWal::stream_of(const Node& standby) const {
  const auto found = streams_.find(standby.number);
  return found != streams_.end() ? found->second : Stream{};
}

void ReceivedWal::calling(Process& process) {
  if (run_.setup.standbys == 0 || !process.is_at_write()) return;
  const sim::native::OpenFile* file = process.file(process.arguments[0]);
  const auto name = file != nullptr ? segment_named(file->name) : std::nullopt;
  if (!name) return;
  const Write write{*name, process.arguments[3], sim::native::Call::bytes_to_write(process)};
  run_.role_of(process) == "walreceiver" ? receive(process, write) : produce(process, write);
}

void ReceivedWal::receive(Process& walreceiver, const Write& write) {
  const Node& standby = *run_.node_of(walreceiver);
  const Lsn start = start_of(write.file) + write.offset;
  const Stream last =
      std::exchange(streams_[standby.number], {&walreceiver, start + write.bytes.size()});
  if (last.walreceiver != &walreceiver || last.end != start)
    look_for_skipped_wal(walreceiver, write.file);
  run_.note("receive", [&] {
    return fmt::format("writes the WAL from {} to {}", to_string(start),
                       to_string(start + write.bytes.size()));
  });

  std::string& all = received_[write.file];
  all.resize(std::max(all.size(), write.offset + write.bytes.size()));
  write.bytes.copy(&all[write.offset], write.bytes.size());
  const Node& author = author_of(write.file.tli);
  const auto own = author.read(write.file, {write.offset, write.bytes.size()});
  const auto at = own ? first_difference(*own, write.bytes) : std::nullopt;
  if (at && !is_padding(write.file, write.offset + *at)) {
    run_.violate("standby-is-prefix-of-primary", run_.id_of(walreceiver),
                 fmt::format("{} receives other WAL at {} on timeline {} than {} has", standby.name,
                             to_string(start + *at), to_string(write.file.tli), author.name));
  }
}

// A standby that has replayed a switch sends on the rest of that segment before it has received it.
bool ReceivedWal::is_padding(const model::WalFileName& file, Size offset) {
  std::string bytes = author_of(file.tli).read(file, {0, produced_[file]}).value_or("");
  bytes.resize(model::MAXALIGN(bytes.find_last_not_of('\0') + 1));
  if (bytes.empty() || offset < bytes.size()) return false;
  // The record's two parts may lie around a page's header.
  const Size on_page = (bytes.size() - 1) % model::XLOG_BLCKSZ + 1;
  if (on_page < model::SizeOfXLogShortPHD + model::SizeOfXLogRecord)
    bytes.erase(bytes.size() - on_page, model::SizeOfXLogShortPHD);
  return ends_with_switch_record(bytes);
}

void ReceivedWal::produce(Process& writer, const Write& write) {
  const Node& node = *run_.node_of(writer);
  authors_.try_emplace(write.file.tli, &node);
  const std::string_view received = received_[write.file];
  const auto at =
      first_difference(received.substr(std::min(write.offset, received.size())), write.bytes);
  if (at && !is_padding(write.file, write.offset + *at)) {
    run_.violate("standby-is-prefix-of-primary", run_.id_of(writer),
                 fmt::format("{} writes other WAL at {} on timeline {} than a standby has received",
                             node.name, to_string(start_of(write.file) + write.offset + *at),
                             to_string(write.file.tli)));
  }
  produced_[write.file] = write.offset + write.bytes.size();
}

void ReceivedWal::lost(const sim::native::Disk::Losses& losses) {
  for (const auto& [path, extents, size] : losses.files) torn_[path] = extents;
}

// A standby that streams from a segment's start reports all before it as flushed. Two known bugs
// make it take what it has found at the end of the one before for the first part of a record.
void ReceivedWal::look_for_skipped_wal(Process& walreceiver, const model::WalFileName& first) {
  const Node& standby = *run_.node_of(walreceiver);
  const model::Geometry& geometry = run_.setup.geometry;
  const auto file = geometry.XLogFileName(first.tli, geometry.XLogFromFileName(first) - 1);
  const auto own = standby.read(file);
  const auto authors = author_of(file.tli).read(file);
  const std::string_view right = authors ? *authors : received_[file];
  if (!own) return;
  const Size at = first_difference(*own, right).value_or(right.size());
  // Nobody reads the zeros behind a switch.
  if (at >= own->size() ||
      (at < right.size() && right.find_first_not_of('\0', at) == std::string::npos))
    return;

  const auto& torn = torn_[fmt::format("{}/{}{}", standby.folder, kWalFolder, to_string(file))];
  const bool is_in_split_header = geometry.wal_segment_size - at < model::SizeOfXLogRecord;
  if (is_in_split_header ||
      std::ranges::any_of(torn, [&](auto each) { return each.contains(at); })) {
    run_.suspect(is_in_split_header ? Count::stale_length : Count::torn_record_skipped,
                 {"standby-is-prefix-of-primary", "ack-implies-durable", "standby-catches-up"});
  }
  // What was streamed may have come from another standby, or been completed from the archive.
  if (!authors) return;
  run_.violate(
      "standby-is-prefix-of-primary", run_.id_of(walreceiver),
      fmt::format("{} streams from {}, and so reports all before it as flushed, although its WAL "
                  "at {} is not the primary's",
                  standby.name, to_string(start_of(first)), to_string(start_of(file) + at)));
}

}  // namespace walsim::real
