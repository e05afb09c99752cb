/* The lock of Ricart and Agrawala, for which each of N nodes asks all the others once. */
#include "critical.pml"
#define REPLY N
#define NEXT (k + 1 == _pid -> k + 2 : k + 1)

chan inbox[N] = [2 * N] of { byte };

active [N] proctype node() {
  chan mine = inbox[_pid];
  byte k = (_pid == 0 -> 1 : 0), replies, deferred;
  xr mine;
ask:
  if
  :: atomic { NEXT < N -> inbox[k]!_pid; k = NEXT } goto ask
  :: atomic { NEXT == N -> inbox[k]!_pid; k = 0 }
  fi;
gather:
  do
  :: atomic {
       mine?k;
       if
       :: k == REPLY && replies == N - 2 -> k = 0; replies = 0; goto enter
       :: k == REPLY && replies < N - 2 -> k = 0; replies++
       :: k > _pid && k != REPLY -> deferred = deferred | 1 << k; k = 0
       :: k < _pid -> goto answer
       fi
     }
  od;
answer:
  atomic { inbox[k]!REPLY; k = 0 }
  goto gather;
enter:
  if :: d_step { assert(!occupied); occupied = 1 } fi;
  if
  :: atomic { deferred == 0 -> occupied = 0; goto end }
  :: atomic { deferred != 0 -> occupied = 0 }
  fi;
  do
  :: atomic {
       do
       :: deferred >> k & 1 -> break
       :: else -> k++
       od;
       inbox[k]!REPLY;
       deferred = deferred & ~(1 << k);
       k = 0;
       if
       :: deferred == 0 -> goto end
       :: else
       fi
     }
  od;
end:
  do
  :: mine?k;
     atomic { inbox[k]!REPLY; k = 0 }
  od
}
