// Patches that change nothing, so that the verdict shows only whether they ran.
#include <walsim.hpp>

namespace walsim::test {
namespace {

using namespace model;

void wrap_advance(Backend& me, Lsn upto, TimeLine tli, bool opportunistic) {
  AdvanceXLInsertBuffer.original(me, upto, tli, opportunistic);
}

void wrap_read(XLogReaderState& state, Buffer& buffer, Lsn start, Size count, TimeLine tli) {
  WALRead.original(state, buffer, start, count, tli);
}

void install_wrappers(Server& server, const sim::Settings& settings) {
  if (settings.flag("my_advance") || settings.flag("my_both")) {
    server.system.replace(AdvanceXLInsertBuffer, wrap_advance);
  }
  if (settings.flag("my_read") || settings.flag("my_both") || std::getenv("ALWAYS") != nullptr) {
    server.system.replace(WALRead, wrap_read);
  }
}

Lsn read_as_head(XLogReaderState& state, const PageRequest& page) {
  WALRead(state, state.readBuf, page.targetPagePtr, page.count, page.tli);
  return page.targetPagePtr;
}

const sim::Register<PrimaryExtension> wrappers{{"my-wrappers", install_wrappers}};
const sim::Register<ReadPath> read_path{{"my-path", "As head", read_as_head}};
const sim::Register<sim::SettingGroup> wrapper_settings{
    {"primary",
     {{"my_advance", "off", sim::flag(), "Wrap AdvanceXLInsertBuffer"},
      {"my_read", "off", sim::flag(), "Wrap WALRead"},
      {"my_both", "off", sim::flag(), "Wrap both"}}}};

}  // namespace
}  // namespace walsim::test
