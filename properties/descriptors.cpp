// Properties of file descriptors.
#include <fmt/core.h>

#include "properties/topic.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using namespace model::fact;

// Reading the wrong file can succeed by accident, so this does not wait for a bad page.
void require_right_file(const Origin& reader, const WalFile& file, Lsn start) {
  const Geometry& geometry = reader.server.config.geometry;
  const SegNo wanted = geometry.XLByteToSeg(start);
  if (geometry.XLogFromFileName(file.opened_as) == wanted) return;
  sim::fail("no-stale-fd",
            fmt::format("{} reads {}, which is in segment {}, through a descriptor opened on {}",
                        reader.process.name, to_string(start), to_string(wanted),
                        to_string(file.opened_as)));
}

void watch_stale_descriptors(ServerView& server) {
  on<FileRead>(server, [](const auto& read) { require_right_file(read, read.file, read.start); });
  on<StandbyPageRead>(server,
                      [](const auto& read) { require_right_file(read, read.file, read.page); });
}

void watch_leaks(ServerView& server) {
  on<DescriptorsCounted>(server, [](const DescriptorsCounted& count) {
    if (count.open <= count.known) return;
    sim::fail("no-fd-leak", fmt::format("{} has lost track of {} of its {} open segment files",
                                        count.process.name, count.open - count.known, count.open));
  });
}

const sim::Register<sim::Property> descriptor_properties{
    property_about(kReadsOfWal, "no-stale-fd",
                   "Every pread uses a descriptor that was opened for the segment wanted",
                   watch_stale_descriptors),
    property_about(kWalFiles, "no-fd-leak",
                   "A process holds no descriptor that it has lost track of", watch_leaks),
};

}  // namespace
}  // namespace walsim::properties
