/* Peterson's lock for N processes, which spin on each other's levels. */
#include "critical.pml"
#define FIRST (_pid == 0 -> 1 : 0)
#define NEXT (k + 1 == _pid -> k + 2 : k + 1)

byte level[N], victim[N];

active [N] proctype process() {
  byte l = 1, k = FIRST;
climb:
  level[_pid] = l;
  victim[l] = _pid;
  do
  :: d_step { level[k] < l && NEXT < N -> k = NEXT }
  :: d_step { level[k] < l && NEXT == N && l < N - 1 -> k = FIRST; l++ } goto climb
  :: d_step { level[k] < l && NEXT == N && l == N - 1 -> k = FIRST; l = 1 } break
  :: level[k] >= l ->
     if
     :: victim[l] == _pid
     :: d_step { victim[l] != _pid && l < N - 1 -> k = FIRST; l++ } goto climb
     :: d_step { victim[l] != _pid && l == N - 1 -> k = FIRST; l = 1 } break
     fi
  od;
  critical_section();
  level[_pid] = 0;
  goto climb
}
