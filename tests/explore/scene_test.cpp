// Drawing from a trace's structured values.
#include "cli/picture/scene.hpp"

#include "cli/picture/picture_text.hpp"
#include "model/wal/page.hpp"
#include "sim/process/fs/file.hpp"
#include "sim/trace/trace_file.hpp"
#include "tests/explore/fixtures.hpp"

namespace walsim::test {
namespace {

using Kind = sim::Effect::Kind;
using model::WalFileName;
using sim::Structure;
using sim::structure_of;

const WalFileName kFirst{{1}, 0, 1};
const WalFileName kThird{{1}, 0, 3};

// The text says nothing, so that a picture cannot come from it.
sim::Effect effect(Kind kind, const std::string& name, const Structure& data) {
  return {.kind = kind, .name = name, .value = "?", .data = data};
}

Structure directory_with(const WalFileName& name) {
  return structure_of(sim::Directory<WalFileName>{{{name, sim::Inode{}}}});
}

cli::Scene one_reader(const Structure& directory, const Structure& file) {
  sim::Trace trace;
  trace.settings = {{"segment_pages", std::int64_t{1}}};
  trace.processes = {"reader"};
  trace.cells = {{"pg_wal", "?"}, {"pg_wal.inode[0]", "?"}, {"reader.latch.is_set", "?"}};
  trace.cell_data = {{"pg_wal", directory}, {"pg_wal.inode[0]", file}};
  return cli::Scene(trace);
}

Structure parsed(const std::string& json) {
  const std::string head = R"({"format": "walsim-trace", "version": 1, "scenario": "", "model": "",
                               "settings": {}, "steps": [], "cell_data": {"x": )";
  return sim::read_trace(head + json + "}}").cell_data.at(0).second;
}

TEST(Scene, ADescriptorFollowsItsFileThroughARenameAndAnUnlink) {
  sim::File<model::Page> file;
  file.edit_block(0) = model::Page::initialized({model::XLOG_BLCKSZ}, {0x2000}, {1});
  file.edit_block(0).write(model::make_piece({{0x2028}}, 0, 114, 40));
  cli::Scene scene = one_reader(directory_with(kFirst), structure_of(file));
  const auto after = [&](const std::vector<sim::Effect>& effects) {
    scene.apply({.process = "reader", .operation = "act", .effects = effects});
    return cli::picture_text(scene.pictures().at(0));
  };
  const std::optional descriptor = sim::Descriptor<WalFileName>{{}, kFirst};
  EXPECT_TRUE(says(after({effect(Kind::private_write, "ws_file", structure_of(descriptor)),
                          effect(Kind::private_write, "ws_segno", Structure(1))}),
                   {"ws_file open on " + to_string(kFirst) + " ws_segno = 1"}));
  const std::string recycled = after({effect(Kind::write, "pg_wal", directory_with(kThird))});
  EXPECT_TRUE(
      says(recycled, {"page 0/2000, left where 0/6000 belongs", "now " + to_string(kThird)}));
  EXPECT_FALSE(says(recycled, {"disagree"}));
  EXPECT_TRUE(says(after({effect(Kind::write, "pg_wal", Structure::list({}))}),
                   {to_string(kFirst) + ", unlinked"}));
  EXPECT_FALSE(says(after({{Kind::restart, "reader"}}), {"ws_file"}));
}

TEST(Scene, DamagedValuesAreNoError) {
  const std::string deep = std::string(100, '[') + std::string(100, ']');
  for (const std::string& json :
       Words{"null", "-1", "1.5", "\"x\"", "{}", "[]", deep,
             "[1, [[[1], 18446744073709551615, 99999]]]",
             "[1, [[[8192], [[0, 99999999, 7], [1, 5, 99999999], null, 3]]]]"}) {
    const Structure data = parsed(json);
    const cli::ServerPicture server = one_reader(data, data).pictures().at(0);
    EXPECT_EQ(server.files.size(), data.parts().size());
    EXPECT_TRUE(says(cli::picture_text(server), {"positions"}));
    EXPECT_TRUE(says(cli::picture_text(one_reader(directory_with(kFirst), data).pictures().at(0)),
                     {"pg_wal " + to_string(kFirst)}));
  }
}

TEST(Structure, APageKeepsAllThatItsTextSays) {
  model::Page page;
  for (model::Size i = 0; i < 8; ++i) {
    EXPECT_EQ(to_string(model::outline_from(structure_of(page)).page), to_string(page));
    if (i == 2) page.header = model::Page::initialized({model::XLOG_BLCKSZ}, {0x2000}, {1}).header;
    page.write(model::make_piece({{0x2028 + 64 * i}}, 0, 60, 40 + 64 * i));
  }
}

TEST(Structure, OnlySmallValuesHaveOneUnasked) {
  struct Flat {
    bool held;
    model::Lsn lsn;
    [[nodiscard]] auto fields() const { return std::tie(held, lsn); }
  };
  struct Tree {
    std::vector<Tree> children;
    [[nodiscard]] auto fields() const { return std::tie(children); }
  };
  EXPECT_EQ(structure_of(std::vector<Flat>{{true, {7}}}), parsed("[[1, 7]]"));
  EXPECT_EQ(structure_of(std::vector<bool>{true, false}), parsed("[1, 0]"));
  EXPECT_EQ(structure_of(std::optional<bool>()), parsed("[]"));
  EXPECT_FALSE(structure_of(Tree{}).exists());
  EXPECT_FALSE(structure_of(std::string("text")).exists());
  EXPECT_FALSE(structure_of(model::WalImage()).exists());
}

class Pictures : public WithTraces {
 protected:
  // As a release without structured values saves it.
  [[nodiscard]] sim::Trace text_only(const std::string& file) const {
    sim::Trace trace = sim::read_trace(read(file));
    trace.cell_data.clear();
    for (sim::TraceStep& step : trace.steps) {
      for (sim::Effect& each : step.effects) each.data = {};
    }
    return trace;
  }
};

TEST_F(Pictures, ComeFromRunningATraceAgainIfItLacksTheValues) {
  const std::string whole = stale_descriptor();
  const std::string page = read(exported(whole, "html"));
  EXPECT_TRUE(says(page, {R"("disagree": true)"}));
  sim::Trace trace = text_only(whole);
  write("old.json", sim::write_trace(trace));
  EXPECT_TRUE(read(exported("old.json", "html")) == page);
  trace.cells.clear();
  for (sim::TraceStep& step : trace.steps) step.effects.clear();
  write("slim.json", sim::write_trace(trace));
  EXPECT_TRUE(read(exported("slim.json", "html")) == page);
}

TEST_F(Pictures, OfATraceThatCannotBeRunNeedItsValues) {
  const auto page_of = [&](const sim::Trace& trace) {
    write("t.json", sim::write_trace(trace));
    EXPECT_EQ(walsim({"replay", "t.json", "--format", "html", "--out", "t.html", "--force"}).code,
              4);
    return read("t.html");
  };
  EXPECT_TRUE(says(page_of(text_only(with_markup())), {"There is no picture"}));
  sim::Trace foreign = sim::read_trace(read(stale_descriptor()));
  foreign.model = "my-own";
  EXPECT_TRUE(says(page_of(foreign), {"my-own", R"("disagree": true)"}));
  foreign.cell_data.clear();
  EXPECT_TRUE(says(page_of(foreign), {"no-stale-fd is violated", "There is no picture"}));
}

}  // namespace
}  // namespace walsim::test
