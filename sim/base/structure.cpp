#include "sim/base/structure.hpp"

namespace walsim::sim {

Structure Structure::list(std::vector<Structure> parts) {
  Structure whole;
  whole.kind_ = Kind::list;
  whole.parts_ = std::move(parts);
  return whole;
}

std::uint64_t Structure::number() const { return parts_.empty() ? number_ : parts_[0].number(); }

const Structure& Structure::operator[](std::size_t i) const {
  static const Structure nothing;
  return i < parts_.size() ? parts_[i] : nothing;
}

bool Structure::operator==(const Structure& other) const {
  return kind_ == other.kind_ && number_ == other.number_ && parts_ == other.parts_;
}

}  // namespace walsim::sim
