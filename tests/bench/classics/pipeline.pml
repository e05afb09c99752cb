/* A pipeline of N stages, through which a source sends any bits for ever. */
chan channel[N + 1] = [2] of { byte };

active [N] proctype stage() {
  chan inbox = channel[_pid], outbox = channel[_pid + 1];
  byte message;
  xr inbox;
  xs outbox;
  do
  :: inbox?message;
     atomic { outbox!message; message = 0 }
  od
}

active proctype source() {
  chan outbox = channel[0];
  bit odd;
  xs outbox;
  do
  :: atomic { outbox!2 * odd; odd = 1 - odd }
  :: atomic { outbox!2 * odd + 1; odd = 1 - odd }
  od
}

active proctype sink() {
  chan inbox = channel[N];
  byte message;
  bit odd;
  xr inbox;
  do
  :: atomic { inbox?message; assert(message / 2 == odd); odd = 1 - odd; message = 0 }
  od
}
