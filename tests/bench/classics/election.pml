/* The election of Chang and Roberts, in a ring of N nodes of which any may stand. */
chan channel[N] = [N] of { byte };
byte leaders;

active [N] proctype node() {
  chan inbox = channel[_pid], outbox = channel[(_pid + 1) % N];
  byte mine = N - _pid, theirs;
  bit stands;
  xr inbox;
  xs outbox;
  if
  :: stands = 0
  :: stands = 1; outbox!mine
  fi;
end:
  atomic {
    inbox?theirs;
    if
    :: theirs == mine -> theirs = 0; goto elected
    :: theirs > mine || theirs < mine && !stands -> goto forward
    :: else -> theirs = 0
    fi
  }
  goto end;
forward:
  atomic { outbox!theirs; theirs = 0 }
  goto end;
elected:
  atomic { leaders++; assert(leaders == 1) }
  goto end
}
