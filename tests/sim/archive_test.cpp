#include "sim/search/sets/archive.hpp"

#include <gtest/gtest.h>

namespace walsim::sim {
namespace {

constexpr VectorId kVectors = 40;

// Some values take three bytes when packed. Vector 0 has no states.
Set states_of(Diagram& diagram, VectorId id) {
  Random random(id);
  Set set = kEmpty;
  for (VectorId i = 0; i < id; ++i) {
    const std::vector tuple{random.below(3), random.below(100'000), random.below(4)};
    set = diagram.unite(set, diagram.prepend(tuple));
  }
  return set;
}

TEST(Archive, GivesBackWhatItPutAway) {
  const SearchOptions options;
  Budget budget(options);
  Desk desk;
  Diagram diagram(budget, desk);
  Vectors vectors(1);
  Archive archive(diagram, vectors);
  for (VectorId id = 0; id < kVectors; ++id) {
    const State shared{id};
    archive.use(vectors.find(shared, fingerprint(shared), {})).expanded = states_of(diagram, id);
  }
  const auto twice = [](VectorId /*id*/) -> StateCount { return 2; };
  const auto is_behind = [](VectorId id) { return id != 1; };
  const StateCount states = archive.states(twice);
  EXPECT_EQ(states, kVectors * (kVectors - 1));

  archive.put_away(is_behind, twice);
  EXPECT_EQ(archive.unpacked().size(), kVectors);
  archive.use(2);
  vectors[3].waiting = vectors[3].expanded;
  archive.put_away(is_behind, twice);
  EXPECT_TRUE(std::ranges::equal(archive.unpacked(), std::vector<VectorId>{1, 2, 3}));
  vectors[3].waiting = kEmpty;
  diagram.collect([&](Nodes::RootVisitor keep) {
    for (const VectorId id : archive.unpacked()) keep(vectors[id].expanded);
  });
  EXPECT_EQ(archive.states(twice), states);

  for (VectorId id = 0; id < kVectors; ++id) {
    EXPECT_EQ(archive.use(id).expanded, states_of(diagram, id));
  }
  EXPECT_EQ(archive.states(twice), states);
}

}  // namespace
}  // namespace walsim::sim
