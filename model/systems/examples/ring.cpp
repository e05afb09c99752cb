#include "model/systems/examples/ring.hpp"

#include <fmt/core.h>

#include "sim/config/experiment.hpp"
#include "sim/process/cell.hpp"

namespace walsim::model::bench {
namespace {

using sim::at;
using sim::Cell;
using sim::CellArray;

struct Shape {
  int pages;
  int slots;
  int segment_pages;
  std::size_t walsenders;
  bool closes_on_new_segment;  // v7 does, v4 does not
};

// The Promela model has no barriers. These stand where PostgreSQL has one, a lock or a system call.
void fence(sim::Fence kind) { sim::barrier({kind, "bench-ring"}); }

// The file that a walsender has open, and the segment that it believes that to be. 0 is none.
struct OpenSegment {
  int file = 0;
  int segno = 0;
};

// Pages and segments are numbered from 1, and a page's content is its number. Each at() lists the
// variables that the Promela model has not zeroed there, so that both count the same states.
class Ring {
 public:
  Ring(sim::System& system, const Shape& shape)
      : shape_(shape),
        xlblocks_(system, "xlblocks", static_cast<std::size_t>(shape.slots)),
        ring_(system, "ring", static_cast<std::size_t>(shape.slots)),
        disk_(system, "disk", static_cast<std::size_t>(shape.pages)),
        inserted_(system, "inserted"),
        written_(system, "written"),
        flushed_(system, "flushed"),
        write_lock_(system, "write_lock"),
        latch_(system, "latch", shape.walsenders),
        waiting_(system, "waiting", shape.walsenders) {
    system.spawn("inserter", [this] { insert_pages(); });
    system.spawn("flusher", [this] { flush_pages(); });
    for (std::size_t me = 0; me < shape.walsenders; ++me) {
      const sim::ProcessId id =
          system.spawn(fmt::format("walsender {}", me + 1), [this, me] { send_pages(me); });
      latch_[me].belongs_to(id);
      waiting_[me].belongs_to(id);
    }
  }

 private:
  [[nodiscard]] std::size_t slot(int page) const {
    return static_cast<std::size_t>((page - 1) % shape_.slots);
  }
  [[nodiscard]] int segment(int page) const { return (page - 1) / shape_.segment_pages + 1; }

  // Takes the write lock, writes pages up to `upto`, and keeps the lock.
  void write_pages(int upto) {
    sim::scope([&] {
      sim::atomic({.operation = "acquire",
                   .cell = &write_lock_,
                   .ready = [&] { return !write_lock_.get(); }},
                  [&] { write_lock_.set(true); });
      int done = written_.load();
      for (; at("write", done), done < upto; ++done) {
        const int data = ring_[slot(done + 1)].load();
        disk_[static_cast<std::size_t>(done)].store(data);
      }
      fence(sim::Fence::full);
      written_.store(done);
      fence(sim::Fence::write);
    });
  }

  void insert_pages() {
    for (int page = 1; page <= shape_.pages; ++page) {
      at("next page", page);
      if (written_.look([&](int done) { return done + shape_.slots < page; })) {
        write_pages(page - shape_.slots);
        write_lock_.store(false);
      }
      at("slot is free", page);
      xlblocks_[slot(page)].store(0);
      fence(sim::Fence::write);
      ring_[slot(page)].store(page);
      fence(sim::Fence::write);
      xlblocks_[slot(page)].store(page);
      fence(sim::Fence::full);
      inserted_.store(page);
    }
  }

  void flush_pages() {
    for (int done = 0;;) {
      at("wait for pages", done);
      done = sim::atomic({.operation = "wait",
                          .cell = &inserted_,
                          .ready = [&] { return inserted_.get() != done; },
                          .idle = true},
                         [&] { return inserted_.get(); });
      at("flush", done);
      write_pages(done);
      flushed_.store(done);
      fence(sim::Fence::full);
      write_lock_.store(false);
      for (std::size_t k = 0; at("wake", done, k), k < shape_.walsenders; ++k) {
        if (waiting_[k].update([](bool& flag) { return std::exchange(flag, false); })) {
          latch_[k].store(true);
        }
      }
      sim::wait({.operation = "end of wakeups"});
    }
  }

  // Returns the flush position if that has reached `page`, and else 0 after a sleep.
  int wait_for_flush(std::size_t me, int page) {
    waiting_[me].store(true);
    fence(sim::Fence::full);
    const int recent = flushed_.look([&](int flushed) { return flushed >= page ? flushed : 0; });
    fence(sim::Fence::read);
    if (recent != 0) {
      waiting_[me].store(false);
    } else {
      latch_[me].await([](bool is_set) { return is_set; });
    }
    return recent;
  }

  bool read_from_ring(int page) {
    const auto holds_page = [&](int block) { return block == page; };
    if (!xlblocks_[slot(page)].look(holds_page)) return false;
    fence(sim::Fence::read);
    const int data = ring_[slot(page)].load();
    fence(sim::Fence::read);
    if (!xlblocks_[slot(page)].look(holds_page)) return false;
    sim::report(RingPageAccepted{page, data});
    return true;
  }

  void read_from_file(int page, int file) {
    const int place = (file - 1) * shape_.segment_pages + (page - 1) % shape_.segment_pages;
    sim::report(FilePageRead{page, disk_[static_cast<std::size_t>(place)].load()});
  }

  void send_pages(std::size_t me) {
    OpenSegment open;
    for (int page = 1, recent = 0; page <= shape_.pages;) {
      at("next page", page, recent, open);
      if (recent < page) {
        latch_[me].store(false);
        fence(sim::Fence::full);
        at("wait", page, open);
        recent = wait_for_flush(me, page);
        continue;
      }
      if (sim::scope([&] { return read_from_ring(page); })) {
        if (shape_.closes_on_new_segment && segment(page) != open.segno) open.file = 0;
      } else {
        if (open.file == 0 || segment(page) != open.segno) open.file = segment(page);
        read_from_file(page, open.file);
      }
      open.segno = segment(page++);
      // Promela keeps a finished process's variables, and so must a count that is to match.
      if (page > shape_.pages) at("done", recent, open);
    }
    sim::wait({.operation = "exit", .ready = [] { return false; }, .idle = true});
  }

  Shape shape_;
  CellArray<int> xlblocks_;
  CellArray<int> ring_;
  CellArray<int> disk_;
  Cell<int> inserted_;
  Cell<int> written_;
  Cell<int> flushed_;
  Cell<bool> write_lock_;
  CellArray<bool> latch_;
  CellArray<bool> waiting_;
};

void build_ring(sim::System& system, const sim::Settings& settings) {
  const auto small = [&](std::string_view name) { return static_cast<int>(settings.number(name)); };
  system.make<RingProtocol>();
  system.make<Ring>(system,
                    Shape{small("pages"), small("wal_buffers"), small("segment_pages"),
                          settings.count("walsenders"), settings.text("read_path") == "v7"});
}

const sim::Register<sim::SettingGroup> ring_settings{
    {"bench-ring",
     {{"pages", "6", sim::number(1, 64), "Pages of WAL to insert"},
      {"wal_buffers", "2", sim::size_in(8192, 2, 64), "Slots in the ring"},
      {"segment_pages", "2", sim::number(1, 64), "Pages in a segment"},
      {"walsenders", "2", sim::number(0, 16), "Logical walsenders"},
      {"read_path", "v7", sim::one_of({"v4", "v7"}),
       "Whether a ring read in a new segment closes the open file (v7) or not (v4)"}}}};

const sim::Register<sim::Model> ring_model{
    {"bench-ring",
     "A page-sized WAL ring that SPIN and Rumur can check too",
     {"bench-ring"},
     build_ring}};

}  // namespace
}  // namespace walsim::model::bench
