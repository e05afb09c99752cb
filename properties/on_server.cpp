#include "properties/on_server.hpp"

#include <algorithm>

namespace walsim::properties {
namespace {

using namespace model;

std::optional<sim::Inode> newest_file(const Server& server, Lsn lsn, std::optional<TimeLine> tli) {
  const Geometry& geometry = server.config.geometry;
  std::optional<sim::Inode> found;
  for (const auto& [name, inode] : server.pg_wal.directory().entries) {
    if (tli && name.tli != *tli) continue;
    if (geometry.XLogFromFileName(name) == geometry.XLByteToSeg(lsn)) found = inode;
  }
  return found;
}

}  // namespace

std::string ghost_name(const Server& server, std::string_view what) {
  return ("ghost." + server.prefix).append(what);
}

bool has_segment_file(const Server& server, Lsn lsn, std::optional<TimeLine> tli) {
  return newest_file(server, lsn, tli).has_value();
}

WalImage image_of_files(const Server& server, Lsn start, Lsn end, std::optional<TimeLine> tli) {
  WalImage image(start);
  for (Lsn at = start; at < end; at = at.page_end()) {
    const std::optional<sim::Inode> inode = newest_file(server, at, tli);
    const Size block = server.config.geometry.XLogSegmentOffset(at) / XLOG_BLCKSZ;
    image.put(at, std::min(end, at.page_end()) - at,
              inode ? server.pg_wal.contents(*inode).block(block) : Page{});
  }
  return image;
}

}  // namespace walsim::properties
