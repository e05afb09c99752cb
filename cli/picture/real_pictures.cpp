#include "cli/picture/real_pictures.hpp"

#include <algorithm>

#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

// Each use is PROCESS=FILE.
std::vector<DescriptorPicture> descriptors_from(std::string_view uses,
                                                const std::vector<FilePicture>& files) {
  std::vector<DescriptorPicture> all;
  for (const std::string_view use : sim::split(uses, ";")) {
    const std::vector<std::string_view> parts = sim::split(use, "=");
    if (parts.size() != 2) continue;
    const std::string name(parts[1]);
    const bool is_there = std::ranges::count(files, name, &FilePicture::name) > 0;
    all.push_back({std::string(parts[0]), "descriptor", name, is_there ? name : "", "", ""});
  }
  return all;
}

}  // namespace

std::vector<ServerPicture> real_pictures(const Values& values, const model::Geometry& geometry) {
  std::vector<ServerPicture> servers;
  for (const auto& [cell, value] : values.cells()) {
    const std::string prefix = cell.substr(0, cell.find('.') + 1);
    if (servers.empty() || servers.back().prefix != prefix) servers.push_back({prefix});
    if (const std::optional<model::Lsn> lsn = model::parse_lsn(value)) {
      std::string label = cell.substr(prefix.size());
      std::ranges::replace(label, '.', ' ');
      servers.back().positions.push_back({label, cell, *lsn});
    }
  }
  for (ServerPicture& server : servers) {
    // What is written comes first, and what is delivered last.
    std::ranges::stable_sort(server.positions, {}, [](const PositionPicture& each) {
      return std::pair(each.label != "written", each.label != "synced");
    });
    server.state = values.text(server.prefix + "state");
    for (const std::string_view word : sim::split(values.text(server.prefix + "pg_wal"), " ")) {
      const std::optional<model::WalFileName> name = model::parse_file_name(word);
      if (!name) continue;
      const model::SegNo segno = geometry.XLogFromFileName(*name);
      server.files.push_back(
          {std::string(word), server.prefix + "pg_wal", segno, geometry.segment_start(segno)});
    }
    server.descriptors = descriptors_from(values.text(server.prefix + "open"), server.files);
  }
  return servers;
}

}  // namespace walsim::cli
