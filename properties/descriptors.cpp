// Properties of file descriptors.
#include <fmt/core.h>

#include "model/standby/events.hpp"
#include "properties/on_server.hpp"
#include "properties/subject.hpp"

namespace walsim::properties {
namespace {

using namespace model;

// Reading the wrong file can succeed by accident, so this does not wait for a bad page.
void require_right_file(const Backend& reader, const WalFile& file, Lsn start) {
  const SegNo wanted = reader.geometry.XLByteToSeg(start);
  if (reader.geometry.XLogFromFileName(file.opened_as) == wanted) return;
  sim::fail("no-stale-fd",
            fmt::format("{} reads {}, which is in segment {}, through a descriptor opened on {}",
                        reader.proc.name, to_string(start), to_string(wanted),
                        to_string(file.opened_as)));
}

void watch_stale_descriptors(Server& server) {
  on<FileRead>(server,
               [](const auto& read) { require_right_file(read.backend, read.file, read.start); });
  on<StandbyPageRead>(
      server, [](const auto& read) { require_right_file(read.backend, read.file, read.page); });
}

void watch_leaks(Server& server) {
  on<DescriptorsCounted>(server, [](const DescriptorsCounted& count) {
    const int open = count.backend.open_descriptors.peek();
    if (open <= count.known) return;
    sim::fail("no-fd-leak", fmt::format("{} has lost track of {} of its {} open segment files",
                                        count.backend.proc.name, open - count.known, open));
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
