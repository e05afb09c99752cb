// Making a workload shorter, whatever its operations are.
#pragma once

#include <bit>

#include "model/systems/workload.hpp"
#include "properties/generators/draw.hpp"

namespace walsim::properties {

// One round of simplify_lists(). It keeps the lists as the last offer that was taken left them.
template <class Item>
class ListSimplifier {
 public:
  using Size = model::Size;
  using List = std::vector<Item>;
  using Lists = std::vector<List>;

  // Offers plainer forms of one item.
  using Plainer = void (*)(Item, sim::FunctionRef<bool(const Item&)>);

  ListSimplifier(const sim::Draft& draft, sim::Offer offer)
      : offer_(offer),
        lists_(model::deal(model::parse_workload<Item>(draft.settings().text("workload")),
                           draft.settings().count("inserters"))) {}

  void run(Plainer plainer) {
    // From the end, where the work is that the failure came too early for.
    for (Size keep = std::bit_floor(longest()); keep > 0 && keep_only(keep);) keep /= 2;
    if (lists_.size() > 1) take({in_turn()});
    for (Size i = lists_.size(); i-- > 0 && lists_.size() > 1;) {
      Lists fewer = lists_;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      take(fewer);
    }
    for (Size i = 0; i < lists_.size(); ++i) drop_operations(i);
    for (Size i = 0; i < lists_.size(); ++i) {
      for (Size j = 0; j < lists_[i].size(); ++j) {
        plainer(lists_[i][j], [&](const Item& item) {
          Lists changed = lists_;
          changed[i][j] = item;
          return take(changed);
        });
      }
    }
  }

 private:
  bool take(const Lists& lists) {
    sim::Changes changes = {{"workload", model::workload_text(lists)}};
    if (lists.size() != lists_.size())
      changes.emplace_back("inserters", std::to_string(lists.size()));
    if (lists == lists_ || !offer_(changes)) return false;
    lists_ = lists;
    return true;
  }

  [[nodiscard]] Size longest() const { return std::ranges::max(lists_, {}, &List::size).size(); }

  bool keep_only(Size count) {
    Lists shorter = lists_;
    for (List& list : shorter) list.resize(std::min<Size>(list.size(), count));
    return shorter == lists_ || take(shorter);
  }

  [[nodiscard]] List in_turn() const {
    List all;
    for (Size i = 0, rounds = longest(); i < rounds; ++i) {
      for (const List& list : lists_) {
        if (i < list.size()) all.push_back(list[i]);
      }
    }
    return all;
  }

  void drop_operations(Size list) {
    for (Size length = std::bit_floor(lists_[list].size()); length > 0; length /= 2) {
      for (Size end = lists_[list].size(); end >= length; end -= length) {
        Lists fewer = lists_;
        const auto last = fewer[list].begin() + static_cast<std::ptrdiff_t>(end);
        fewer[list].erase(last - static_cast<std::ptrdiff_t>(length), last);
        take(fewer);
      }
    }
  }

  sim::Offer offer_;
  Lists lists_;
};

// Offers fewer inserters, fewer operations and plainer ones.
template <class Item>
void simplify_lists(const sim::Draft& draft, sim::Offer offer,
                    typename ListSimplifier<Item>::Plainer plainer) {
  if (draft.is_open("workload")) {
    ListSimplifier<Item>(draft, offer).run(plainer);
  } else {
    lower(draft, offer, "inserters", 1);
  }
}

}  // namespace walsim::properties
