// Each hint of a sequential scan dirties the page by itself, as it did before the share-exclusive
// lock.
#include "model/patches/patch.hpp"

namespace walsim::model {
namespace {

void apply_batch_hints(Server& server, const sim::Settings& settings) {
  if (settings.flag("batch_hints") && settings.text("hint_lock") == "share-exclusive") return;
  server.system.replace_in(heap_prepare_pagescan, HeapTupleSatisfiesMVCC,
                           [](BufferUser& me, const TupleRef& tuple, SetHintBitsState /*state*/) {
                             return HeapTupleSatisfiesMVCC.original(me, tuple,
                                                                    SetHintBitsState::unbatched);
                           });
}

const RegisterPatch batch_hints_patch{
    {{{"batch_hints", "on", sim::flag(),
       "With share-exclusive, a sequential scan upgrades and dirties once for a page"}},
     apply_batch_hints,
     "shared-buffers",
     Counts::always}};

}  // namespace
}  // namespace walsim::model
