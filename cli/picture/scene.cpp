#include "cli/picture/scene.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/picture/real_pictures.hpp"
#include "model/wal/page.hpp"
#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

using model::Lsn;
using model::Size;
using sim::Structure;
using Names = std::pair<std::string_view, std::string_view>;

constexpr Size kMostSlotsDrawn = 8;
constexpr std::string_view kDirectory = "pg_wal";

// Each descriptor, with the variable that should name its segment.
constexpr std::array<Names, 3> kDescriptors = {
    {{"ws_file", "ws_segno"}, {"openLogFile", "openLogSegNo"}, {"recvFile", "recvSegNo"}}};

// Labels and cells.
constexpr std::array<Names, 2> kWritePositions = {
    {{"write", "logWriteResult"}, {"flush", "logFlushResult"}}};
constexpr std::array<Names, 2> kRecoveryPositions = {
    {{"flush", "flushedUpto"}, {"replay", "lastReplayedEndRecPtr"}}};

model::Geometry geometry_of(const sim::Trace& trace) {
  constexpr std::int64_t kMostPages = (std::int64_t{1} << 30U) / model::XLOG_BLCKSZ;
  std::int64_t pages = 2048;
  for (const auto& [name, value] : trace.settings) {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (name == "segment_pages" && number != nullptr) pages = *number;
    if (name == "wal_segment_size" && number != nullptr)
      pages = *number / std::int64_t{model::XLOG_BLCKSZ};
  }
  return {static_cast<Size>(std::clamp<std::int64_t>(pages, 1, kMostPages)) * model::XLOG_BLCKSZ};
}

PagePicture page_from(const Structure& data) {
  const auto [page, crowded] = model::outline_from(data);
  PagePicture picture{.text = to_string(page)};
  if (page.header.xlp_magic != 0) picture.address = page.header.xlp_pageaddr;
  for (const model::Piece& piece : page.pieces) {
    picture.used = std::max(picture.used, piece.end());
    if (crowded) break;
    // Only the first record on a page can have begun on an earlier one.
    const Lsn record = piece.record.inserted_at;
    const bool is_first = record == page.pieces[0].record.inserted_at &&
                          page.pieces[0].offset <= model::SizeOfXLogLongPHD;
    const bool leftover = picture.address && record < *picture.address && !is_first;
    picture.pieces.push_back({piece.offset, piece.end(), leftover});
  }
  return picture;
}

}  // namespace

bool lacks_picture(const sim::Trace& trace) {
  const auto is_directory = [](const auto& cell) { return cell.first.ends_with(kDirectory); };
  return !trace.build && (trace.cells.empty() || (trace.cell_data.empty() &&
                                                  std::ranges::any_of(trace.cells, is_directory)));
}

Scene::Scene(const sim::Trace& trace)
    : values_(trace), geometry_(geometry_of(trace)), is_real_(trace.build.has_value()) {
  if (trace.cell_data.empty()) return;
  if (trace.failure) {
    for (const sim::TraceStep& wait : trace.failure->waiting) {
      if (sim::is_stuck(wait, *trace.failure)) stuck_.insert(wait.process);
    }
  }
  for (const sim::TraceStep& step : trace.steps) {
    for (const sim::Effect& effect : step.effects) used_.insert(effect.name);
  }
  for (const auto& [name, value] : trace.cells) {
    if (!name.ends_with(kDirectory)) continue;
    servers_.push_back(find_parts(name.substr(0, name.size() - kDirectory.size()), trace));
  }
}

void Scene::apply(const sim::TraceStep& step) {
  ++steps_;
  const auto crashed = std::ranges::find_if(servers_, [&](const Server& server) {
    return std::ranges::any_of(step.effects, [&](const sim::Effect& effect) {
      return effect.kind == sim::Effect::Kind::restart && step.process == server.prefix + "crash";
    });
  });
  if (crashed == servers_.end()) return values_.apply(step);
  const std::vector<FilePicture> before = files(*crashed);
  values_.apply(step);
  note_crash(*crashed, before);
}

void Scene::note_crash(Server& server, const std::vector<FilePicture>& before) {
  server.state = fmt::format("crashed in step {}", steps_);
  for (const FilePicture& file : files(server)) {
    const auto old = std::ranges::find(before, file.cell, &FilePicture::cell);
    for (Size i = 0; old != before.end() && i < std::min(file.pages.size(), old->pages.size());
         ++i) {
      if (file.pages[i].text != old->pages[i].text) torn_[{file.cell, i}] = file.pages[i].text;
    }
  }
}

Scene::Server Scene::find_parts(const std::string& prefix, const sim::Trace& trace) const {
  const auto is_own = [&](const std::string& name) {
    return name.starts_with(prefix) && (!prefix.empty() || !name.starts_with("standby"));
  };
  Server server{prefix};
  while (has(fmt::format("{}xlblocks[{}]", prefix, server.ring_size))) ++server.ring_size;
  for (const std::string& process : trace.processes) {
    if (has(process + ".latch.is_set") && is_own(process)) server.processes.push_back(process);
  }
  for (const auto& [name, value] : trace.cells) {
    if (!is_own(name)) continue;
    if (name.ends_with("_cv") || name.ends_with(".cv")) server.wait_lists.push_back(name);
    if (name.ends_with("Lock") || name.find("WALInsertLocks[") != std::string::npos) {
      server.locks.push_back(name);
    }
  }
  return server;
}

std::vector<ServerPicture> Scene::pictures() const {
  if (is_real_) return real_pictures(values_, geometry_);
  std::vector<ServerPicture> all;
  for (const Server& server : servers_) {
    all.push_back({server.prefix, positions(server), server.ring_size, ring(server), files(server),
                   descriptors(server), waits(server), server.state});
  }
  return all;
}

std::vector<ServerPicture> Scene::positions_only() const {
  std::vector<ServerPicture> all;
  for (const Server& server : servers_) all.push_back({server.prefix, positions(server)});
  return all;
}

std::vector<PositionPicture> Scene::positions() const {
  std::vector<PositionPicture> all;
  for (ServerPicture& server : is_real_ ? pictures() : positions_only()) {
    for (PositionPicture& position : server.positions) {
      if (!position.cell.empty()) position.label.insert(0, server.prefix);
      all.push_back(std::move(position));
    }
  }
  return all;
}

const Structure& Scene::cell(const Server& server, std::string_view name) const {
  return values_.cell(server.prefix + std::string(name));
}

std::vector<PositionPicture> Scene::positions(const Server& server) const {
  std::vector<PositionPicture> all;
  const auto add = [&](const Names& names) {
    const std::string name = server.prefix + std::string(names.second);
    if (has(name)) all.push_back({std::string(names.first), name, {values_.cell(name).number()}});
  };
  const std::string recovery_done = server.prefix + "RECOVERY_STATE_DONE";
  if (has(recovery_done) && values_.cell(recovery_done).is_blank()) {
    const std::string walreceiver = server.prefix + "walreceiver";
    const Lsn written{values_.variable(walreceiver, "LogstreamResult.Write").number()};
    if (written.valid()) all.push_back({"write", walreceiver, written});
    std::ranges::for_each(kRecoveryPositions, add);
  } else {
    all.push_back({"insert", server.prefix + "Insert",
                   geometry_.XLogBytePosToEndRecPtr({cell(server, "Insert").number()})});
    std::ranges::for_each(kWritePositions, add);
  }
  for (const std::string& process : server.processes) {
    const Lsn sent{values_.variable(process, "sentPtr").number()};
    if (sent.valid()) all.push_back({process + " sentPtr", "", sent});
  }
  return all;
}

std::vector<SlotPicture> Scene::ring(const Server& server) const {
  const Size count = std::min(server.ring_size, kMostSlotsDrawn);
  const Size end = cell(server, "InitializedUpTo").number();
  const Size first =
      count == server.ring_size ? 0 : end / model::XLOG_BLCKSZ + server.ring_size - count;
  std::vector<SlotPicture> slots;
  for (Size i = first; i < first + count; ++i) {
    const Size index = i % server.ring_size;
    slots.push_back({index, Lsn{cell(server, fmt::format("xlblocks[{}]", index)).number()},
                     page_from(cell(server, fmt::format("pages[{}]", index)))});
  }
  return slots;
}

std::vector<FilePicture> Scene::files(const Server& server) const {
  std::vector<FilePicture> all;
  for (const Structure& entry : cell(server, kDirectory).parts()) {
    const model::WalFileName name = model::file_name_from(entry[0]);
    const std::uint64_t inode = entry[1].number();
    const model::SegNo segno = geometry_.XLogFromFileName(name);
    FilePicture file{to_string(name), fmt::format("{}pg_wal.inode[{}]", server.prefix, inode),
                     segno, geometry_.segment_start(segno)};
    const Structure& contents = values_.cell(file.cell);
    file.pages_written = contents[0].number();
    for (const Structure& page : contents[1].parts()) {
      const auto torn = torn_.find({file.cell, file.pages.size()});
      PagePicture& picture = file.pages.emplace_back(page_from(page));
      picture.is_torn = torn != torn_.end() && torn->second == picture.text;
    }
    file.unsynced = !cell(server, fmt::format("pg_wal.unsynced[{}]", inode)).is_blank();
    all.push_back(std::move(file));
  }
  return all;
}

std::vector<DescriptorPicture> Scene::descriptors(const Server& server) const {
  std::vector<DescriptorPicture> all;
  for (const auto& [file_variable, segno_variable] : kDescriptors) {
    for (const std::string& process : server.processes) {
      const Structure& descriptor = values_.variable(process, file_variable)[0];
      const model::SegNo segno{values_.variable(process, segno_variable).number()};
      const bool reader_has_begun = file_variable == "ws_file" && segno.value != 0;
      if (!descriptor.exists() && !reader_has_begun) continue;
      DescriptorPicture& next =
          all.emplace_back(DescriptorPicture{process, std::string(file_variable), "", "",
                                             std::string(segno_variable), to_string(segno)});
      if (!descriptor.exists()) continue;
      const model::WalFileName opened_as = model::file_name_from(descriptor[1]);
      next.opened_as = to_string(opened_as);
      // XLogReaderInvalReadState() leaves 0, which names no segment.
      next.disagree =
          segno.value != 0 &&
          values_.last_set(process, segno_variable) > values_.last_set(process, file_variable) &&
          geometry_.XLogFromFileName(opened_as) != segno;
      for (const Structure& entry : cell(server, kDirectory).parts()) {
        if (entry[1] == descriptor[0]) next.file = to_string(model::file_name_from(entry[0]));
      }
    }
  }
  return all;
}

std::vector<WaitPicture> Scene::waits(const Server& server) const {
  std::vector<WaitPicture> all;
  for (const std::string& list : server.wait_lists) {
    std::vector<std::string> waiters;
    for (const Structure& waiter : values_.cell(list).parts()) {
      const std::uint64_t number = waiter.number();
      waiters.push_back(number < server.processes.size() ? server.processes[number]
                                                         : std::to_string(number));
    }
    if (!waiters.empty()) {
      all.push_back({list, "waiting: " + sim::join(waiters, ", ")});
    } else if (used_.contains(list)) {
      all.push_back({list, "nobody is waiting"});
    }
  }
  for (const std::string& lock : server.locks) {
    if (values_.cell(lock).number() == 0) continue;
    const Lsn inserting_at{values_.cell(lock)[1].number()};
    const std::string detail =
        inserting_at.valid() ? ", insertingAt " + to_string(inserting_at) : "";
    all.push_back({lock, fmt::format("held by {}{}", values_.last_writer(lock), detail)});
  }
  for (const std::string& process : server.processes) {
    const std::string latch = process + ".latch.is_set";
    if (!values_.cell(latch).is_blank()) {
      all.push_back({latch, fmt::format("set by {}", values_.last_writer(latch))});
    } else if (stuck_.contains(process)) {
      all.push_back({latch, "clear"});
    }
  }
  return all;
}

}  // namespace walsim::cli
