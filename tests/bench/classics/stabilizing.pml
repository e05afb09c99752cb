/* Dijkstra's self-stabilising ring of N machines, each of which starts with any of N values. */
#define LEFT value[(_pid + N - 1) % N]

byte value[N];

active [N] proctype machine() {
  byte seen;
  atomic {
    select(seen : 0 .. N - 1);
    value[_pid] = seen;
    seen = 0
  }
  do
  :: d_step { (LEFT == value[_pid]) == (_pid == 0) -> seen = LEFT }
     d_step { value[_pid] = (_pid == 0 -> (seen + 1) % N : seen); seen = 0 }
  od
}
