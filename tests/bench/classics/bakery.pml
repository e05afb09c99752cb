/* Lamport's bakery, in which a process starts again if its number would exceed N. */
#include "critical.pml"
#define MAX(a, b) (a > b -> a : b)
#define YIELDS(k) (number[k] == 0 || number[k] > high + 1 || number[k] == high + 1 && k >= _pid)

bit choosing[N];
byte number[N];

active [N] proctype process() {
  byte k, high;
doorway:
  choosing[_pid] = 1;
  do
  :: d_step { k < N - 1 -> high = MAX(high, number[k]); k++ }
  :: d_step { k == N - 1 -> high = MAX(high, number[k]); k = 0 } break
  od;
  if
  :: d_step { high == N -> choosing[_pid] = 0; high = 0 } goto doorway
  :: d_step { high < N -> number[_pid] = high + 1 }
  fi;
  choosing[_pid] = 0;
  do
  :: !choosing[k] ->
     if
     :: d_step { YIELDS(k) && k < N - 1 -> k++ }
     :: d_step { YIELDS(k) && k == N - 1 -> k = 0 } break
     fi
  od;
  critical_section();
  d_step { number[_pid] = 0; high = 0 }
  goto doorway
}
