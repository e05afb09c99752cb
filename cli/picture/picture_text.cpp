#include "cli/picture/picture_text.hpp"

#include <fmt/core.h>

#include "cli/output/figures.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

constexpr model::Size kBytesPerCharacter = 512;

// Such as "[#####...........] page 0/4000".
std::string page_bar(const PagePicture& page) {
  std::string bar(model::XLOG_BLCKSZ / kBytesPerCharacter, '.');
  const auto fill = [&](model::Size from, model::Size to, char mark) {
    for (model::Size i = from / kBytesPerCharacter; i * kBytesPerCharacter < to; ++i) bar[i] = mark;
  };
  if (page.pieces.empty()) fill(0, page.used, '#');
  std::string remark;
  for (const PagePicture::Piece& piece : page.pieces) {
    fill(piece.from, piece.to, piece.leftover ? 'x' : '#');
    if (piece.leftover) remark = styled(Style::doubtful, ", with older records (x)");
  }
  if (!page.address) return fmt::format("[{}] {}", bar, page.used == 0 ? "zeros" : "no header");
  return fmt::format("[{}] page {}{}", bar, to_string(*page.address), remark);
}

Table ring_rows(const ServerPicture& server) {
  Table rows;
  for (const SlotPicture& slot : server.ring) {
    rows.push_back({fmt::format("xlblocks[{}] = {}", slot.index, to_string(slot.xlblocks)),
                    page_bar(slot.page)});
  }
  return rows;
}

Table file_rows(const ServerPicture& server) {
  Table rows;
  for (const FilePicture& file : server.files) {
    std::string name = file.name + (file.unsynced ? " (not synced)" : "");
    if (file.pages.empty())
      rows.push_back(
          {name, file.pages_written ? counted(*file.pages_written, "page") + " written" : ""});
    model::Lsn place = file.start;
    for (const PagePicture& page : file.pages) {
      const bool is_old = page.address && *page.address != place;
      rows.push_back({std::exchange(name, ""),
                      page_bar(page) +
                          (page.is_torn ? styled(Style::bad, ", torn by the crash") : "") +
                          (is_old ? ", left where " + to_string(place) + " belongs" : "")});
      place += model::XLOG_BLCKSZ;
    }
  }
  return rows;
}

Table descriptor_rows(const ServerPicture& server) {
  Table rows;
  for (const DescriptorPicture& each : server.descriptors) {
    std::string file = each.opened_as.empty() ? "closed" : "open on " + each.opened_as;
    if (each.file != each.opened_as)
      file += each.file.empty() ? ", unlinked" : ", now " + each.file;
    const std::string segno = each.segno.empty() ? "" : each.segno_variable + " = " + each.segno;
    rows.push_back({each.process, each.variable + " " + file,
                    each.disagree ? styled(Style::bad, segno + " <- they disagree") : segno});
  }
  return rows;
}

std::string section(const ServerPicture& server, std::string_view title, const Table& rows) {
  if (rows.empty()) return "";
  return styled(Style::bold, server.prefix + std::string(title)) + "\n" + format_table(rows, 2);
}

}  // namespace

std::string picture_text(const ServerPicture& server) {
  std::vector<std::string> positions;
  for (const PositionPicture& each : server.positions) {
    positions.push_back(each.label + " " + to_string(each.lsn));
  }
  Table waits;
  for (const WaitPicture& each : server.waits) waits.push_back({each.cell, each.text});
  const std::string ring =
      server.ring.size() == server.ring_size
          ? "ring"
          : fmt::format("ring, the newest {} of {} slots", server.ring.size(), server.ring_size);
  return (server.state.empty() ? "" : section(server, "state", {{server.state}})) +
         section(server, "positions", {{sim::join(positions, ", ")}}) +
         section(server, ring, ring_rows(server)) + section(server, "pg_wal", file_rows(server)) +
         section(server, "descriptors", descriptor_rows(server)) +
         section(server, "locks, latches and wait lists", waits);
}

}  // namespace walsim::cli
