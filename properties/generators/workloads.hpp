// Workloads whose records tend to end at or near the edges of pages and segments.
#pragma once

#include "model/systems/workload.hpp"
#include "properties/generators/draw.hpp"

namespace walsim::properties {

inline constexpr model::Size kPlainRecord = 100;

enum class Edge : std::uint8_t { page, segment };

// Where a record is meant to end.
struct Aim {
  Edge edge{};
  std::int64_t beyond = 0;  // bytes

  bool operator==(const Aim&) const = default;
};

// The size hits the aim if the operations happen in order on a new model of a server.
struct DrawnOperation {
  model::Operation operation;
  std::optional<Aim> aim;
};

// How much WAL the operations may write.
struct Ambition {
  model::Size largest_record = 3 * model::XLOG_BLCKSZ;  // of those without an aim
  model::Size more_long_hauls = 0;                      // more operations may fill a large segment
};

std::vector<DrawnOperation> draw_operations(Draw& draw, const model::Geometry& geometry,
                                            model::Size count, const Ambition& ambition);

// The text of the setting `workload`, as one list, for the draft's segments.
std::string draw_workload(Draw& draw, const sim::Draft& draft, model::Size operations);

// Offers a plainer action and a smaller record.
void simplify_operation(model::Operation now,
                        sim::FunctionRef<bool(const model::Operation&)> offer);

// Offers fewer inserters, fewer operations, plainer ones and smaller records.
void simplify_workload(const sim::Draft& draft, sim::Offer offer);

}  // namespace walsim::properties
