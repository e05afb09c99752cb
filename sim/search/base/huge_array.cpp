#include "sim/search/base/huge_array.hpp"

#include <sys/mman.h>

#include <new>

namespace walsim::sim {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20U;

}  // namespace

void* map_pages(std::size_t bytes, Pages kind) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  if (kind == Pages::huge && bytes >= kHugePage) madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

void unmap_pages(void* pages, std::size_t bytes) {
  if (pages != nullptr) munmap(pages, bytes);
}

}  // namespace walsim::sim
