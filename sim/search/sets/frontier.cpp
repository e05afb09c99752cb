#include "sim/search/sets/frontier.hpp"

namespace walsim::sim {

Frontier::Frontier(const Workshop& shop, Diagram& diagram, Regions* regions)
    : shop_(shop),
      diagram_(diagram),
      regions_(regions),
      vectors_(shop.space.width()),
      changes_(shop.space.width()) {
  shop_.order.update(ranks_);
}

std::optional<VectorId> Frontier::next(State& shared) {
  shop_.order.update(ranks_);
  while (!queue_.empty()) {
    const Turn turn = queue_.top();
    queue_.pop();
    vectors_.load(turn.vector, shared);
    key_ = ranks_.key(shared);
    if (key_ <= turn.key) return turn.vector;
    queue_.push({key_, turn.vector, turn.ticket});
  }
  return std::nullopt;
}

std::optional<VectorId> Frontier::deliver(StateView shared, Hash print,
                                          std::span<const Write> writes, Set set) {
  const VectorId id = vectors_.find(shared, print, writes);
  for (const Write write : writes) ++changes_[write.cell];
  Vectors::Entry& target = archive_.use(id);
  if (diagram_.includes(target.expanded, set)) return std::nullopt;
  if (target.waiting == kEmpty) {
    scratch_.assign(shared.begin(), shared.end());
    apply_writes(scratch_, writes);
    enqueue(id, scratch_);
  }
  target.waiting = diagram_.unite(target.waiting, set);
  return id;
}

void Frontier::enqueue(VectorId id, StateView shared) {
  if (regions_ != nullptr) {
    const Regions::Id region = regions_->region_of(shared, vectors_[id].print);
    if (!own_.contains(region)) return outgoing_[region].push_back(id);
  }
  queue_.push({ranks_.key(shared), id, tickets_++});
}

void Frontier::post() {
  for (const auto& [region, ids] : std::exchange(outgoing_, {})) {
    Parcel parcel;
    std::vector<Set> sets;
    for (const VectorId id : ids) {
      vectors_.load(id, parcel.vectors.emplace_back());
      sets.push_back(std::exchange(vectors_[id].waiting, kEmpty));
    }
    parcel.sets = packer_.pack(diagram_.nodes(), sets);
    regions_->post(region, std::move(parcel));
  }
}

void Frontier::exchange(std::size_t thread) {
  post();
  shop_.order.update(ranks_);
  for (const auto& [region, parcels] : regions_->fetch(thread, empty(), ranks_)) {
    own_.insert(region);
    for (const Parcel& parcel : parcels) {
      const std::vector<Set> sets = parcel.sets.unpack(diagram_);
      for (std::size_t i = 0; i < sets.size(); ++i) {
        deliver(parcel.vectors[i], fingerprint(parcel.vectors[i]), {}, sets[i]);
      }
    }
  }
}

std::span<const VectorId> Frontier::put_away() {
  const auto is_behind = [&](VectorId id) {
    vectors_.load(id, scratch_);
    return ranks_.key(scratch_) < key_;
  };
  archive_.put_away(is_behind, [&](VectorId id) { return orbit(id); });
  return archive_.unpacked();
}

StateCount Frontier::orbit(VectorId id) {
  StateCount ways = 1;
  shop_.desk.serve();
  if (shop_.symmetry.members().empty()) return ways;
  State shared;
  vectors_.load(id, shared);
  shop_.desk.ask([&] { ways = shop_.symmetry.orbit(shared); });
  return ways;
}

StateCount Frontier::states() {
  return archive_.states([&](VectorId id) { return orbit(id); });
}

}  // namespace walsim::sim
