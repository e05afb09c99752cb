#include "real/judges/timelines.hpp"

#include <algorithm>
#include <cstring>

#include "model/wal/timeline.hpp"
#include "sim/base/text.hpp"

namespace walsim::real {
namespace {

// The first page from `lsn` on that is not in the node's files of that timeline.
model::Lsn first_missing_page(const Node& node, model::TimeLine tli, model::Lsn lsn,
                              const model::Geometry& geometry) {
  constexpr model::Size kPageAddressAt = 8;
  for (model::Lsn page = lsn.page_start();; page += model::XLOG_BLCKSZ) {
    const auto address =
        node.read(geometry.XLogFileName(tli, geometry.XLByteToSeg(page)),
                  {geometry.XLogSegmentOffset(page) + kPageAddressAt, sizeof(page)});
    if (!address || address->size() < sizeof(page) ||
        std::memcmp(address->data(), &page, sizeof(page)) != 0)
      return page;
  }
}

}  // namespace

model::TimeLine newest_timeline(const Node& node) { return node.segments().back().tli; }

model::Lsn end_in_history(const Node& primary, model::TimeLine tli) {
  const std::string history =
      primary.read(std::string(kWalFolder) + model::TLHistoryFileName(newest_timeline(primary)))
          .value_or("");
  for (const std::string_view line : sim::split(history, "\n")) {
    const std::vector<std::string_view> fields = sim::split(line, "\t");
    if (fields.size() > 1 && fields[0] == to_string(tli))
      return model::parse_lsn(fields[1]).value_or(model::Lsn{});
  }
  return {};
}

bool has_wal_past_switch(const Node& standby, const Node& primary,
                         const model::Geometry& geometry) {
  return std::ranges::any_of(standby.segments(), [&](const model::WalFileName& file) {
    const model::Lsn end = end_in_history(primary, file.tli);
    if (!end.valid() || first_missing_page(standby, file.tli, end, geometry) <= end) return false;
    const auto length = standby.read(geometry.XLogFileName(file.tli, geometry.XLByteToSeg(end)),
                                     {geometry.XLogSegmentOffset(end), sizeof(std::uint32_t)});
    return length->find_first_not_of('\0') != std::string::npos;
  });
}

bool has_replayed_past_switch(const Node& standby, model::Lsn replayed, const Node& primary,
                              const model::Geometry& geometry) {
  if (!has_wal_past_switch(standby, primary, geometry)) return false;
  return std::ranges::any_of(standby.segments(), [&](const model::WalFileName& file) {
    const model::Lsn end = end_in_history(primary, file.tli);
    return end.valid() && replayed > end &&
           replayed <= first_missing_page(standby, file.tli, end, geometry);
  });
}

std::optional<model::Lsn> abandoned_record(const Node& standby, const Node& primary,
                                           const model::Geometry& geometry) {
  for (const model::WalFileName& file : standby.segments()) {
    const model::Lsn start = end_in_history(primary, file.tli);
    if (!start.valid()) continue;
    const model::Lsn end = first_missing_page(standby, file.tli, start, geometry);
    const auto successor =
        geometry.XLogFileName(newest_timeline(primary), geometry.XLByteToSeg(start));
    if (end > start && geometry.XLogSegmentOffset(end) == 0 && !standby.read(successor, {}))
      return start;
  }
  return std::nullopt;
}

}  // namespace walsim::real
