#include <algorithm>
#include <array>

#include "real/scripts/generate.hpp"
#include "real/scripts/script_server.hpp"
#include "real/scripts/script_session.hpp"
#include "sim/base/random.hpp"

namespace walsim::real {
namespace {

using model::Lsn;
using model::Size;
using model::XLOG_BLCKSZ;
using Kind = model::ScriptOp::Kind;

constexpr std::array<Size, 3> kCheckpointRecords{30, 50, 114};

// It follows the insert position, so as to aim at edges.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {
    ring_pages_ = pick({4, 4, 5, 8, 16, 64, 160});
    set("wal_buffers", ring_pages_);
    set("wal_recycle", pick({0, 1, 1}));
    set("min_wal_size", pick({128, 128, 2, 4}));
    set("wal_keep_size", pick({0, 0, 0, 1, 2}));
    position_ = kGeometry.XLogRecPtrToBytePos(kGeometry.segment_start(script_.first_segment));
    for (const model::XLogRecord& record : script_.first_records) count_record(record.xl_tot_len);
  }

  model::Script generate() {
    const Size length = between(15, 40);
    while (script_.ops.size() < length) add_move();
    add(Kind::flush);
    add(Kind::read, records_);
    return script_;
  }

 private:
  void add_move() {
    const Size roll = random_.below(100);
    if (roll < 10) return insert(between(kShortestMessage, 400));
    if (roll < 20) return insert(between(1000, 3 * XLOG_BLCKSZ));
    if (roll < 32) return insert_up_to(position().page_end() + pick({0, 0, 1, 3}) * XLOG_BLCKSZ);
    if (roll < 38) return insert_up_to(segment_end());
    if (roll < 44) return insert(between(ring_pages_, ring_pages_ + 3) * XLOG_BLCKSZ);
    if (roll < 46) return insert(between(1, 3 * kGeometry.wal_segment_size));
    if (roll < 54) return add(Kind::flush);
    if (roll < 58) return switch_segment();
    if (roll < 64) return checkpoint();
    if (roll < 70) return cross_segment();
    if (roll < 76) return begin(roll % 2 == 0 ? between(0, records_ - 1) : records_ - 1);
    if (roll < 86) return read(pick({1, 1, 2, 5, 100}));
    catch_up();
  }

  // A record, a switch or a checkpoint that starts in a segment's last bytes.
  void cross_segment() {
    insert_up_to(segment_end());
    const Size roll = random_.below(4);
    if (roll == 0) return checkpoint();
    if (roll == 1) return switch_segment();
    catch_up();
    insert(between(kShortestMessage, XLOG_BLCKSZ));
    catch_up();
  }

  // Reads exactly what there is. A read that meets the end of WAL would clear ws_segno.
  void catch_up() {
    add(Kind::flush);
    read(std::max<Size>(1, records_ - next_record_));
  }

  void insert_up_to(Lsn edge) {
    const Size room = kGeometry.XLogRecPtrToBytePos(edge) - position_;
    const Size short_of = pick({0, 0, 0, 3, 8, 11, 16, 16, 24, 32, 64, 120});
    insert(room - std::min(room, short_of));
  }

  void insert(Size bytes) {
    while (!is_message_length(bytes)) ++bytes;
    add(Kind::insert, bytes);
    count_record(bytes);
  }

  void switch_segment() {
    add(Kind::switch_segment);
    if (kGeometry.XLogSegmentOffset(kGeometry.XLogBytePosToEndRecPtr(position_)) == 0) return;
    count_record(model::SizeOfXLogRecord);
    position_ = kGeometry.XLogRecPtrToBytePos(
        kGeometry.round_up_to_segment(kGeometry.XLogBytePosToEndRecPtr(position_)));
  }

  void checkpoint() {
    add(Kind::checkpoint);
    for (const Size bytes : kCheckpointRecords) count_record(bytes);
  }

  void begin(Size k) {
    add(Kind::begin, k);
    next_record_ = k;
  }

  void read(Size n) {
    add(Kind::read, n);
    next_record_ = std::min(records_, next_record_ + n);
  }

  void count_record(Size bytes) {
    position_ = position_ + model::MAXALIGN(bytes);
    ++records_;
  }

  [[nodiscard]] Lsn position() const { return kGeometry.XLogBytePosToRecPtr(position_); }
  [[nodiscard]] Lsn segment_end() const { return kGeometry.round_up_to_segment(position()); }

  void add(Kind kind, Size amount = 0) { script_.ops.push_back({kind, amount}); }
  void set(std::string_view name, Size value) { script_.settings.set(name, std::to_string(value)); }
  Size between(Size least, Size most) { return least + random_.below(most - least + 1); }
  Size pick(const std::vector<Size>& values) { return values[random_.below(values.size())]; }

  sim::Random random_;
  model::Script script_;
  Size ring_pages_ = 0;
  model::BytePos position_;
  Size records_ = 0;
  Size next_record_ = 0;  // of a reader that has met no error
};

}  // namespace

model::Script random_script(std::uint64_t seed) { return Generator(seed).generate(); }

}  // namespace walsim::real
